import { createTarPacker, type TarPackController } from "modern-tar";
import { linkStaysInside } from "./paths.ts";

export interface PackOptions {
  /** The most that the compressed archive may hold. */
  readonly maxBytes: number;
  /** Names to pass over at any depth, or paths from the top of the folder. */
  readonly exclude?: readonly string[];
  /** Hears of each path that `unpack` would refuse. */
  readonly onLeftOut: (path: string, why: string) => void;
}

/** Packs what is in a folder as a gzipped tar archive. Links are kept as links. */
export async function pack(folder: string, options: PackOptions): Promise<Blob> {
  const { readable, controller } = createTarPacker();
  addChildren(controller, folder, [], options)
    .then(() => controller.finalize())
    .catch((error) => controller.error(error));
  const chunks: BlobPart[] = [];
  let bytes = 0;
  for await (const chunk of (readable as ReadableStream<BufferSource>).pipeThrough(new CompressionStream("gzip"))) {
    bytes += chunk.length;
    if (bytes > options.maxBytes) throw new Error(`compressed, it is over the limit of ${options.maxBytes} bytes`);
    chunks.push(chunk);
  }
  return new Blob(chunks);
}

async function addChildren(
  archive: TarPackController,
  root: string,
  parents: readonly string[],
  options: PackOptions,
): Promise<void> {
  const children = await Array.fromAsync(Deno.readDir([root, ...parents].join("/")), (entry) => entry.name);
  for (const child of children.sort()) {
    const name = [...parents, child].join("/");
    if (options.exclude?.some((excluded) => excluded === child || excluded === name)) continue;
    const path = `${root}/${name}`;
    const info = await Deno.lstat(path);
    const mtime = info.mtime ?? new Date(0);
    // A plain header holds whole seconds, and `make` tells finer times apart.
    const pax = { mtime: (mtime.getTime() / 1000).toFixed(3) };
    const header = { name, size: 0, mode: (info.mode ?? 0o644) & 0o777, mtime, pax };
    if (info.isDirectory) {
      await archive.add({ ...header, name: `${name}/`, type: "directory" }).close();
      await addChildren(archive, root, [...parents, child], options);
    } else if (info.isFile) {
      await (await Deno.open(path)).readable.pipeTo(archive.add({ ...header, type: "file", size: info.size }));
    } else if (info.isSymlink) {
      const linkname = await Deno.readLink(path);
      if (linkStaysInside(linkname, parents.length)) {
        await archive.add({ ...header, type: "symlink", linkname }).close();
      } else options.onLeftOut(name, "it is a link that points outside the folder");
    } else options.onLeftOut(name, "it is neither a file, a folder nor a link");
  }
}
