import assert from "node:assert/strict";
import { partCount } from "../../protocol/parts.ts";
import { sha256Of, writeNoise } from "../noise.ts";
import type { Child } from "../child.ts";
import type { ResultsPool } from "./pool.ts";

/**
 * Sends a file to a task, which leaves it as its output. The server is killed half-way through each of the four
 * transfers: to it and from it, by the client and by the agent. `watch` is given each process as it starts.
 */
export async function roundTrip(
  pool: ResultsPool,
  sizeBytes: number,
  watch: (role: string, child: Child) => void = () => {},
): Promise<string> {
  const sent = await writeNoise(`${pool.folder}/model`, sizeBytes);
  const halfWay = Math.floor(partCount(sizeBytes) / 2);
  const transfers = new Map<string, Set<string>>();
  const begunAgain: string[] = [];
  let kills = 0;
  pool.onRequest = async ({ method, path, search }) => {
    const part = /\/parts$|\/files\/[^/]+$/.test(path) && /(?:index|offset)=(\d+)/.exec(search)?.[1];
    if (!part) return;
    const transfer = `${method} ${path}`;
    const parts = transfers.get(transfer) ?? new Set();
    transfers.set(transfer, parts);
    if (part === "0" && parts.size >= halfWay) begunAgain.push(transfer);
    if (parts.has(part)) return;
    parts.add(part);
    if (parts.size !== halfWay) return;
    kills++;
    await pool.server.kill();
    await pool.serve();
    watch("server", pool.server);
  };
  const client = pool.start(["run", "--send", "model", "--output", "back", "--", "mv", "model", "back"]);
  watch("client", client);
  const { code, stderr } = await client.result(3_600_000);
  assert.equal(code, 0, stderr);
  assert.equal(await sha256Of(`${pool.folder}/back`), sent);
  assert.deepEqual({ kills, begunAgain }, { kills: 4, begunAgain: [] });
  pool.onRequest = () => {};
  return sent;
}
