import type { OutputFile, OutputLeftOut } from "./host.ts";

const FILES_AT_ONCE = 4;
/** A folder of a million files that a full store refuses must not become a million lines. */
const MOST_REMARKS = 1000;
const DESCRIPTION_LENGTH = 700;

/** What has become of a container's outputs. */
export class OutputReport {
  /** How many could not be stored. */
  lost = 0;
  readonly #losses: string[] = [];
  readonly #warnings: string[] = [];
  #leftOut = 0;

  /** Whether anything that was asked for is not on the server. */
  get incomplete(): boolean {
    return this.#leftOut > 0;
  }

  /** Lines for the container's standard error. */
  get remarks(): string[] {
    const told = [...this.#warnings, ...this.#losses];
    const untold = this.#leftOut - told.length;
    return untold > 0 ? [...told, `${untold} more outputs are left out.`] : told;
  }

  /** The losses, short enough for the container's diagnostics. */
  get diagnostics(): string {
    const told = this.#losses.slice(0, 1);
    for (const loss of this.#losses.slice(1)) {
      if ([...told, loss].join(" ").length > DESCRIPTION_LENGTH) break;
      told.push(loss);
    }
    const untold = this.lost - told.length;
    return (untold > 0 ? [...told, `${untold} more could not be stored: see its standard error.`] : told).join(" ");
  }

  add({ path, why, lost }: OutputLeftOut): void {
    const [name, cause] = [JSON.stringify(path), why.replace(/\.$/, "")];
    this.#leftOut++;
    if (lost) this.lost++;
    if (lost && this.#losses.length < MOST_REMARKS) this.#losses.push(`Cannot store the output ${name}: ${cause}.`);
    if (!lost && this.#warnings.length < MOST_REMARKS) this.#warnings.push(`The output ${name} is left out: ${cause}`);
  }
}

/** Stores each output that can be stored, a few at a time. */
export async function storeOutputs(
  outputs: AsyncIterable<OutputFile | OutputLeftOut>,
  store: (file: OutputFile) => Promise<void>,
  signal: AbortSignal,
): Promise<OutputReport> {
  const report = new OutputReport();
  const underWay = new Set<Promise<unknown>>();
  for await (const found of outputs) {
    if (signal.aborted) break;
    if ("why" in found) {
      report.add(found);
      continue;
    }
    const storing: Promise<unknown> = store(found)
      .catch(({ message }: Error) =>
        report.add({ path: found.path, why: message.replace(/^Cannot store [^:]*: /, ""), lost: true })
      )
      .finally(() => underWay.delete(storing));
    underWay.add(storing);
    if (underWay.size >= FILES_AT_ONCE) await Promise.race(underWay);
  }
  await Promise.all(underWay);
  return report;
}
