import { createTarPacker, type TarPackController } from "modern-tar";
import { ifMissing, linkStaysInside, pathParts } from "./paths.ts";

export interface PackOptions {
  /** The most that the compressed archive may hold. */
  readonly maxBytes: number;
  /** Packs only this user's files, so that root cannot be led to read for someone else. */
  readonly owner?: number;
  /** Names of files and folders to pass over, at any depth. */
  readonly exclude?: readonly string[];
  /** Hears of each path that cannot be packed. */
  readonly onLeftOut: (path: string, why: string) => void;
}

/** Packs `paths`, which are relative to `root`, as a gzipped tar archive. Links are kept as links. */
export async function pack(root: string, paths: readonly string[], options: PackOptions): Promise<Blob> {
  const { readable, controller } = createTarPacker();
  addAll(controller, root, paths, options).then(() => controller.finalize()).catch((error) => controller.error(error));
  const chunks: BlobPart[] = [];
  let bytes = 0;
  for await (const chunk of (readable as ReadableStream<BufferSource>).pipeThrough(new CompressionStream("gzip"))) {
    bytes += chunk.length;
    if (bytes > options.maxBytes) throw new Error(`the files exceed ${options.maxBytes} bytes compressed`);
    chunks.push(chunk);
  }
  return new Blob(chunks);
}

async function addAll(
  archive: TarPackController,
  root: string,
  paths: readonly string[],
  { owner, exclude = [], onLeftOut }: PackOptions,
): Promise<void> {
  const foreign = (info: Deno.FileInfo): boolean => owner !== undefined && info.uid !== owner;

  async function add(parts: readonly string[]): Promise<void> {
    const name = parts.join("/") || ".";
    const path = `${root}/${name}`;
    const info = await Deno.lstat(path).catch(ifMissing);
    if (!info) return onLeftOut(name, "it does not exist");
    if (foreign(info)) return onLeftOut(name, "it belongs to another user");
    const header = { name, size: 0, mode: (info.mode ?? 0o644) & 0o777, mtime: info.mtime ?? undefined };
    if (info.isDirectory) {
      if (parts.length > 0) await archive.add({ ...header, name: `${name}/`, type: "directory" }).close();
      const children = (await Array.fromAsync(Deno.readDir(path))).map((entry) => entry.name).sort();
      for (const child of children) if (!exclude.includes(child)) await add([...parts, child]);
    } else if (info.isSymlink) {
      const linkname = await Deno.readLink(path);
      if (!linkStaysInside(linkname, parts.length - 1)) return onLeftOut(name, "it is a link that points outside");
      await archive.add({ ...header, type: "symlink", linkname }).close();
    } else if (info.isFile) {
      const file = await Deno.open(path);
      const opened = await file.stat();
      if (foreign(opened)) {
        file.close();
        return onLeftOut(name, "it belongs to another user");
      }
      await file.readable.pipeTo(archive.add({ ...header, type: "file", size: opened.size }));
    } else onLeftOut(name, "it is neither a file, a folder nor a link");
  }

  const realRoot = await Deno.realPath(root);
  for (const path of paths) {
    const parts = pathParts(path);
    const parent = await Deno.realPath([root, ...parts.slice(0, -1)].join("/")).catch(() => undefined);
    if (parent === undefined) onLeftOut(path, "it does not exist");
    else if (!`${parent}/`.startsWith(`${realRoot}/`) && realRoot !== "/") onLeftOut(path, "a link leads it outside");
    else await add(parts);
  }
}
