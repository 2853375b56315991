import { createTarPacker, type TarPackController } from "modern-tar";
import { compress } from "./gzip.ts";
import { type Entry, type OnRead, readUnchanged } from "./listing.ts";

/** Streams entries that `fingerprint` has read as a gzipped tar archive. It throws if a file has changed since. */
export async function* pack(root: string, entries: readonly Entry[], onRead?: OnRead): AsyncGenerator<Uint8Array> {
  const { readable, controller } = createTarPacker();
  const adding = addAll(controller, root, entries, onRead).catch((error) => controller.error(error));
  try {
    yield* compress(readable);
  } finally {
    await adding;
  }
}

async function addAll(
  archive: TarPackController,
  root: string,
  entries: readonly Entry[],
  onRead?: OnRead,
): Promise<void> {
  for (const entry of entries) {
    const { name, type, size, mode, modifiedAt, target } = entry;
    const body = archive.add({
      name: type === "directory" ? `${name}/` : name,
      type,
      size,
      mode,
      linkname: target,
      mtime: new Date(modifiedAt),
      // A plain header holds whole seconds, and `make` tells finer times apart.
      pax: { mtime: (modifiedAt / 1000).toFixed(3) },
    }).getWriter();
    if (type === "file") {
      for (const chunk of readUnchanged(root, entry, onRead)) await body.write(chunk);
    }
    await body.close();
  }
  archive.finalize();
}
