import type { ClusterConfig, ResourceType } from "../../../../engine/config.ts";
import { MEMORY, type ReadonlyVector, toVector, VCORES } from "../../../../engine/host.ts";
import type { Size } from "../../../../engine/mod.ts";
import { Raw, toJson } from "../json.ts";

const JAVA_LONG_MAX = "9223372036854775807";
const TEXTS_KEPT = 2000;

/** Writes amounts as Hadoop's `ResourceInfo`, which takes 400 bytes and mostly repeats. */
class Resources {
  readonly types: readonly ResourceType[];
  readonly #texts = new Map<string, Raw>();

  constructor(types: readonly ResourceType[]) {
    this.types = types;
  }

  /** Without an amount, none of anything. */
  info(amount: Size | ReadonlyVector = []): Raw {
    const vector = "memoryMb" in amount ? toVector(amount, this.types) : amount;
    const key = vector.join();
    let text = this.#texts.get(key);
    if (text === undefined) {
      if (this.#texts.size >= TEXTS_KEPT) this.#texts.clear();
      text = new Raw(toJson(this.#shape(vector, (digits) => new Raw(digits), {})));
      this.#texts.set(key, text);
    }
    return text;
  }

  /** As the replies about labels have it, with numbers as text. */
  infoAsText(vector: ReadonlyVector): object {
    return this.#shape(vector, (digits) => digits, null);
  }

  #shape(vector: ReadonlyVector, number: (digits: string) => unknown, attributes: object | null): object {
    const amountOf = (type: number): unknown => {
      const amount = Math.floor(vector[type] ?? 0);
      return number(amount >= Number.MAX_SAFE_INTEGER ? JAVA_LONG_MAX : String(amount));
    };
    const resourceInformation = this.types.map(({ name, units }, type) => ({
      attributes,
      maximumAllocation: number(JAVA_LONG_MAX),
      minimumAllocation: number("0"),
      name,
      resourceType: "COUNTABLE",
      units,
      value: amountOf(type),
    }));
    return { memory: amountOf(MEMORY), vCores: amountOf(VCORES), resourceInformations: { resourceInformation } };
  }
}

export type { Resources };

const byTypes = new WeakMap<readonly ResourceType[], Resources>();

/** One for each configuration, so that its replies share their texts. */
export function resourcesOf({ resourceTypes }: ClusterConfig): Resources {
  if (!byTypes.has(resourceTypes)) byTypes.set(resourceTypes, new Resources(resourceTypes));
  return byTypes.get(resourceTypes)!;
}
