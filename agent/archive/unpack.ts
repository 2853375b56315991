import { createTarDecoder } from "modern-tar";
import type { Destination } from "./destination.ts";
import { pathParts } from "./paths.ts";

/** Unpacks a gzipped tar archive into the folder `under` of a destination. Owners and set-id bits are dropped. */
export async function unpack(archive: ReadableStream<Uint8Array>, into: Destination, under = "."): Promise<void> {
  await into.addFolder(under);
  const entries = (archive as ReadableStream<BufferSource>)
    .pipeThrough(new DecompressionStream("gzip"))
    .pipeThrough(into.meter())
    .pipeThrough(createTarDecoder({ strict: true }));
  const place = (name: string): string => [".", ...pathParts(under), ...pathParts(name)].join("/");
  for await (const { header, body } of entries) {
    const path = place(header.name);
    if (header.type === "file") {
      await into.addFile(path, body, ((header.mode ?? 0) & 0o100) !== 0);
      continue;
    }
    await body.cancel();
    if (header.type === "directory") await into.addFolder(path);
    else if (header.type === "symlink") await into.addSymbolicLink(path, header.linkname ?? "");
    else if (header.type === "link") await into.addHardLink(path, place(header.linkname ?? ""));
    else throw new Error(`${JSON.stringify(header.name)} is neither a file, a folder nor a link`);
  }
}
