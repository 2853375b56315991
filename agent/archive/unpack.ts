import { createTarDecoder, type TarHeader } from "modern-tar";
import type { Attributes, Destination } from "./destination.ts";
import { decompress } from "./gzip.ts";
import { pathParts } from "./paths.ts";

function attributesOf({ mode, mtime, pax }: TarHeader): Attributes {
  // The library cuts a fraction of a second short, which can cost a millisecond.
  const exact = Math.round(Number(pax?.mtime) * 1000);
  const modifiedAt = new Date(Number.isNaN(exact) ? mtime ?? NaN : exact).getTime();
  return { mode, modifiedAt: Number.isNaN(modifiedAt) ? undefined : modifiedAt };
}

/**
 * Unpacks a gzipped tar archive into the folder `under` of a destination, with modes, times and links. Owners and
 * set-id bits are dropped. Folders get their modes and times from the destination's `finish`.
 */
export async function unpack(archive: ReadableStream<Uint8Array>, into: Destination, under = "."): Promise<void> {
  await into.addFolder(under);
  const entries = decompress(archive).pipeThrough(into.meter()).pipeThrough(createTarDecoder({ strict: true }));
  const place = (name: string): string => [".", ...pathParts(under), ...pathParts(name)].join("/");
  for await (const { header, body } of entries) {
    const path = place(header.name);
    if (header.type === "file") {
      await into.addFile(path, body, attributesOf(header));
      continue;
    }
    await body.cancel();
    if (header.type === "directory") await into.addFolder(path, attributesOf(header));
    else if (header.type === "symlink") await into.addSymbolicLink(path, header.linkname ?? "");
    else if (header.type === "link") await into.addHardLink(path, place(header.linkname ?? ""));
    else throw new Error(`${JSON.stringify(header.name)} is neither a file, a folder nor a link`);
  }
}
