import { Buffer } from "node:buffer";

/** One stream of a job or a container, with each gap as its cause in brackets. */
export async function logOf(client, id, stream = "stdout", container?): Promise<Buffer> {
  const pieces = await Array.fromAsync(client.logs(id, { stream, container }));
  return Buffer.concat(pieces.flatMap(({ gap, data }) => [Buffer.from(gap ? `[${gap.cause}]` : ""), data]));
}

/** The outputs' texts by path. */
export async function outputsOf(client, id, container?): Promise<Record<string, string>> {
  const read = async ({ id, path }) => [path, new TextDecoder().decode(await client.download(id))];
  return Object.fromEntries(await Promise.all((await client.outputs(id, { container })).map(read)));
}

export const submitScript = async (client, script, { outputs, files, ...ask } = {}): Promise<string> =>
  (await client.submit({ asks: [{ ...ask, launch: { command: ["sh", "-c", script], outputs, files } }] })).id;
