import { AwsClient } from "aws4fetch";
import { parseXml, type XmlElement } from "../../../engine/config.ts";
import { readBody } from "../../../sdk/body.ts";
import { systemClock } from "../../../sdk/clock.ts";
import { inOrder } from "../../../sdk/in_order.ts";
import { type Fetch, fetchFor } from "../../../sdk/loopback.ts";
import type { ObjectStorage } from "./object_bytes.ts";

const CALL_TIMEOUT_MS = 30_000;
const MAX_TRIES = 5;
const FIRST_BACKOFF_MS = 100;
const DELETIONS_AT_ONCE = 16;

const childrenNamed = ({ children }: XmlElement, name: string): XmlElement[] =>
  children.filter((child) => child.name === name);
const textOf = (element: XmlElement, name: string): string | undefined => childrenNamed(element, name)[0]?.text;

/** An S3-compatible bucket. It uses only the four calls that every such server has: put, get, delete and list. */
export class Bucket implements ObjectStorage {
  readonly location: string;
  readonly #client: AwsClient;
  readonly #fetch: Fetch;
  readonly #url: string;
  readonly #prefix: string;

  /** `location` is `s3://BUCKET/PREFIX`. The rest comes from the variables that AWS's own tools read. */
  constructor(location: string, variable: (name: string) => string | undefined) {
    const [, bucket, prefix = ""] = /^s3:\/\/([\w.-]+)(?:\/([\w./-]*))?$/i.exec(location) ?? [];
    const folders = prefix.split("/").filter((part) => part !== "");
    if (!bucket || folders.some((part) => /^\.\.?$/.test(part))) {
      throw new Error("Cannot use the storage: give a bucket as s3://BUCKET/PREFIX, in letters, digits and . _ - /");
    }
    const [accessKeyId, secretAccessKey] = [variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY")];
    if (!accessKeyId || !secretAccessKey) {
      throw new Error(`Cannot use ${location}: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY`);
    }
    const region = variable("AWS_REGION") ?? variable("AWS_DEFAULT_REGION") ?? "us-east-1";
    const endpoint = variable("AWS_ENDPOINT_URL_S3") ?? variable("AWS_ENDPOINT_URL") ??
      `https://s3.${region}.amazonaws.com`;
    if (!/^https?:$/.test(URL.parse(endpoint)?.protocol ?? "")) {
      throw new Error(`Cannot use ${location}: AWS_ENDPOINT_URL is not an http or https URL`);
    }
    const sessionToken = variable("AWS_SESSION_TOKEN");
    this.location = location;
    this.#client = new AwsClient({ accessKeyId, secretAccessKey, sessionToken, region, service: "s3" });
    this.#fetch = fetchFor(endpoint);
    this.#url = `${endpoint.replace(/\/+$/, "")}/${bucket}`;
    this.#prefix = folders.map((part) => `${part}/`).join("");
  }

  async put(name: string, bytes: Uint8Array): Promise<void> {
    await this.#call("PUT", `/${this.#prefix}${name}`, bytes);
  }

  get(name: string): Promise<Uint8Array | undefined> {
    return this.#call("GET", `/${this.#prefix}${name}`);
  }

  async delete(name: string): Promise<void> {
    for await (const page of this.#pages({ prefix: `${this.#prefix}${name}/` })) {
      const keys = childrenNamed(page, "Contents").map((object) => textOf(object, "Key"));
      await Array.fromAsync(inOrder(keys, DELETIONS_AT_ONCE, undefined, (key) => this.#call("DELETE", `/${key}`)));
    }
  }

  async list(name: string): Promise<string[]> {
    const prefix = `${this.#prefix}${name}/`;
    const names: string[] = [];
    for await (const page of this.#pages({ prefix, delimiter: "/" })) {
      names.push(
        ...childrenNamed(page, "CommonPrefixes").map((each) => textOf(each, "Prefix")!.slice(prefix.length, -1)),
      );
    }
    return names;
  }

  roomBytes(): number {
    return Infinity;
  }

  async *#pages(filter: Record<string, string>): AsyncGenerator<XmlElement> {
    const query = new URLSearchParams({ "list-type": "2", ...filter });
    for (;;) {
      const page = parseXml(new TextDecoder().decode(await this.#call("GET", `?${query}`)));
      yield page;
      if (textOf(page, "IsTruncated") !== "true") return;
      query.set("continuation-token", textOf(page, "NextContinuationToken")!);
    }
  }

  /** Resolves to undefined where there is no such object. S3 expects a call that it answers with 5xx to be repeated. */
  async #call(method: string, path: string, bytes?: Uint8Array): Promise<Uint8Array | undefined> {
    for (let tries = 1;; tries++) {
      const { status, reply } = await this.#send(method, path, bytes);
      if (status < 300) return reply;
      const code = /<Code>(\w{1,100})</.exec(new TextDecoder().decode(reply))?.[1] ?? "";
      if (code === "NoSuchKey" && method !== "PUT") return undefined;
      if (status < 500 || tries === MAX_TRIES) throw new Error(`${this.location} answered ${status} ${code}`.trim());
      await systemClock.sleep(FIRST_BACKOFF_MS * 2 ** tries * Math.random());
    }
  }

  async #send(method: string, path: string, bytes?: Uint8Array): Promise<{ status: number; reply: Uint8Array }> {
    const url = this.#url + path;
    const body = bytes as Uint8Array<ArrayBuffer> | undefined;
    // The body is not signed, so it need not be copied into a request for that.
    const { headers } = await this.#client.sign(url, { method });
    const late = new AbortController();
    const cancel = systemClock.timer(CALL_TIMEOUT_MS, () => late.abort(new Error(`${this.location} does not answer`)));
    try {
      const response = await this.#fetch(url, { method, headers, body, redirect: "manual", signal: late.signal });
      return { status: response.status, reply: await readBody(response) };
    } finally {
      cancel();
    }
  }
}
