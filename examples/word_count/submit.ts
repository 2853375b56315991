/** The submitter's side: sends up the code and the input, and brings the counts back. */
import { packTar } from "modern-tar";
import type { ApplicationInfo, Client, FileReference } from "../../sdk/mod.ts";
import { addFormatted, type Counts } from "./counts.ts";
import { commandOf, type Job, type Settings } from "./job.ts";

const ROOT = new URL("../../", import.meta.url);
const CODE_FOLDERS = ["examples/word_count/", "sdk/", "protocol/"];
const BLANK_BYTES = new Set(new TextEncoder().encode(" \t\r\n"));

/** A job of your own would more likely send one file, made by `deno bundle`. */
async function uploadCode(client: Client): Promise<FileReference> {
  const entries = [];
  for (const folder of CODE_FOLDERS) {
    for await (const { name, isFile } of Deno.readDir(new URL(folder, ROOT))) {
      if (!isFile) continue;
      const body = await Deno.readFile(new URL(folder + name, ROOT));
      entries.push({ header: { name: folder + name, size: body.length }, body });
    }
  }
  const gzipped = new Blob([await packTar(entries)]).stream().pipeThrough(new CompressionStream("gzip"));
  return client.upload("code", await new Response(gzipped).bytes(), { unpack: true });
}

/** Pieces of about `sizeBytes`, each ending at white space so that no word is cut. */
function* split(bytes: Uint8Array, sizeBytes: number): Generator<Uint8Array> {
  for (let start = 0, end; start < bytes.length; start = end) {
    end = start + sizeBytes;
    while (end < bytes.length && !BLANK_BYTES.has(bytes[end])) end++;
    yield bytes.subarray(start, end);
  }
}

/** Submits the job, and gives its application's id. */
export async function submitWordCount(client: Client, paths: readonly string[], settings: Settings): Promise<string> {
  const splits: FileReference[] = [];
  for (const path of paths) {
    for (const piece of split(await Deno.readFile(path), settings["mapreduce.input.fileinputformat.split.maxsize"])) {
      splits.push(await client.upload("split", piece));
    }
  }
  const job: Job = { settings, splits, code: await uploadCode(client) };
  const { id } = await client.submit({
    name: "word count",
    type: "MAPREDUCE",
    queue: settings["mapreduce.job.queuename"] || undefined,
    master: {
      memoryMb: settings["yarn.app.mapreduce.am.resource.mb"],
      vcores: settings["yarn.app.mapreduce.am.resource.cpu-vcores"],
      launch: {
        command: commandOf(settings, "master"),
        files: [job.code, await client.upload("job.json", JSON.stringify(job))],
      },
    },
  });
  return id;
}

/** The counts of a job that has ended. */
export async function fetchCounts(client: Client, { id, finalStatus, diagnostics }: ApplicationInfo): Promise<Counts> {
  if (finalStatus !== "SUCCEEDED") throw new Error(`Cannot count words: ${id} ended ${finalStatus}. ${diagnostics}`);
  // A reduce that ran twice may have stored its part twice.
  const parts = new Map((await client.outputs(id)).map((output) => [output.path, output.id]));
  const counts: Counts = new Map();
  for (const [path, file] of parts) if (path.startsWith("part-r-")) addFormatted(counts, await client.download(file));
  return counts;
}

/** Runs the job, with what its processes print on standard error. */
export async function countWords(client: Client, paths: readonly string[], settings: Settings): Promise<Counts> {
  const id = await submitWordCount(client, paths, settings);
  console.error(`Submitted ${id}`);
  const stderr = Deno.stderr.writable.getWriter();
  for await (const { data } of client.logs(id, { follow: true })) await stderr.write(data);
  stderr.releaseLock();
  return fetchCounts(client, await client.wait(id));
}
