import type { FileInfo, OutputInfo } from "../../protocol/files.ts";
import type { StoredFile } from "../store/mod.ts";

/** What the routes keep with a file. Only an output has a container. */
export interface FileMeta extends Partial<Omit<OutputInfo, "id" | "sizeBytes" | "checksum">> {
  /** An administrator's upload may be named by anyone who is given its id, as when they submit for someone else. */
  readonly shared?: boolean;
}

/** Padded, so that the store's order of names is that of the containers. */
export function outputPrefix(serial?: number): string {
  return serial === undefined ? "out." : `out.${String(serial).padStart(12, "0")}.`;
}

export function fileInfo({ id, sizeBytes, checksum, meta }: StoredFile): FileInfo {
  const { mode, modifiedAt, link, folder } = meta as FileMeta;
  return { id, sizeBytes, checksum, mode, modifiedAt, link, folder };
}

export function outputInfo(file: StoredFile): OutputInfo {
  const { container, ask, index, path } = file.meta as OutputInfo;
  return { ...fileInfo(file), container, ask, index, path };
}
