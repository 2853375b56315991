import type { FileReference } from "../engine/inputs.ts";
import type { CallOptions } from "./connection.ts";
import { randomId } from "./runtime.ts";
import type { Transport } from "./transport.ts";

/** How a stored file is put in a work directory. */
export interface UploadOptions extends CallOptions {
  /** True for a gzipped tar archive, which is unpacked into the path. */
  readonly unpack?: boolean;
}

export function bytesOf(data: Uint8Array | string): Uint8Array {
  return typeof data === "string" ? new TextEncoder().encode(data) : data;
}

export async function uploadFile(
  transport: Transport,
  path: string,
  data: Uint8Array | string,
  { unpack, signal }: UploadOptions,
): Promise<FileReference> {
  const query = { key: randomId(transport.runtime) };
  const { id } = await transport.call("uploadFile", { query, body: bytesOf(data), signal });
  return unpack ? { id, path, unpack } : { id, path };
}
