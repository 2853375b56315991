import assert from "node:assert/strict";
import { get } from "node:http";
import { Client } from "../../../sdk/client.ts";
import { Pool, ROOT } from "../../../harness/pool.ts";
import { denokvOf, KV_ACCESS } from "../../../harness/denokv.ts";
import { startProxy } from "./proxy.ts";

/** The program and first arguments that run the Deno of Deno Deploy. */
export function oldDeno(): string[] {
  return (Deno.env.get("DENO_OLD") ?? "npx -y deno@2.5.0").trim().split(/\s+/);
}

/** The program itself, so that a kill reaches it and not a wrapper such as npx. */
async function findOldDeno(): Promise<string> {
  const [program, ...args] = oldDeno();
  const script = "console.log(JSON.stringify([Deno.version.deno, Deno.execPath()]))";
  const { stdout } = await new Deno.Command(program, {
    args: [...args, "eval", "--no-config", script],
    stderr: "inherit",
  }).output();
  const [version, path] = JSON.parse(new TextDecoder().decode(stdout));
  assert.equal(version, "2.5.0");
  return path;
}

function statusWithHost(url: string, host: string, token: string): Promise<number> {
  const headers = { host, authorization: `Bearer ${token}` };
  return new Promise((resolve, reject) =>
    get(
      `${url}/api/v1/cluster`,
      { headers, agent: false },
      (reply) => reply.resume().on("end", () => resolve(reply.statusCode)),
    )
      .on("error", reject)
  );
}

Deno.test("as on Deploy: server/main.ts on Deno 2.5.0, with no arguments and no write permission", async (t) => {
  const deno = await findOldDeno();
  await using pool = new Pool();
  const denokv = denokvOf(pool);
  await denokv.start();
  async function startCopy(env) {
    const flags = ["--allow-net", "--allow-env", "--allow-read", "--allow-sys", "--no-prompt", "--no-lock"];
    const args = ["run", ...flags, "--config", `${ROOT}deno.json`, `${ROOT}server/main.ts`];
    const child = pool.spawn(deno, args, { ...KV_ACCESS, HEDDLE_KV_URL: denokv.url, PORT: "0", ...env });
    const [, url] = await child.printed(/"url":"(.*?)"/);
    return { child, url };
  }

  await t.step("two copies share one denokv and run the word count, with its files and logs in KV", async () => {
    const env = { HEDDLE_ADMIN_TOKEN: pool.token, HEDDLE_ALLOWED_HOSTS: "pool.example.com" };
    const copies = await Promise.all([startCopy(env), startCopy(env)]);
    await using proxy = startProxy(copies.map(({ url }) => url));
    pool.url = proxy.url;
    await Promise.all([pool.startAgent(), pool.startAgent()]);

    const texts = ["the quick fox\n你好 the\n".repeat(20_000), "the lazy dog 你好"];
    texts.forEach((text, index) => Deno.writeTextFileSync(`${pool.folder}/${index}.txt`, text));
    const example = ["run", "-A", "--no-lock", "--config", `${ROOT}deno.json`, `${ROOT}examples/word_count/main.ts`];
    const { code, stdout, stderr } = await pool.spawn(Deno.execPath(), [...example, "0.txt", "1.txt"]).result();
    assert.equal(code, 0, stderr);
    assert.equal(stdout, "dog\t1\nfox\t20000\nlazy\t1\nquick\t20000\nthe\t40001\n你好\t20001\n");
    assert.ok(proxy.answered.every((count) => count > 0));

    assert.equal(await statusWithHost(copies[0].url, "pool.example.com", pool.token), 200);
    assert.equal(await statusWithHost(copies[0].url, "other.example.com", pool.token), 403);

    // With every process gone, a new copy has only the database to answer from.
    for (const agent of pool.agents.values()) await agent.kill();
    for (const { child } of copies) assert.equal((await child.kill("SIGINT")).code, 0);
    const client = new Client({ url: (await startCopy(env)).url, token: pool.token });
    const [{ id }] = await client.applications();
    const part = (await client.outputs(id)).find(({ path, sizeBytes }) => path.startsWith("part-r-") && sizeBytes > 0);
    assert.ok(stdout.includes(new TextDecoder().decode(await client.download(part.id)).split("\n")[0]));
    const logs = (await Array.fromAsync(client.logs(id), ({ data }) => new TextDecoder().decode(data))).join("");
    assert.ok(logs !== "" && stderr.includes(logs));
  });

  await t.step("without an admin token it lets nobody in, and says what to set", async () => {
    const { child, url } = await startCopy({ HEDDLE_ADMIN_TOKEN: "" });
    await child.printed(/HEDDLE_ADMIN_TOKEN/);
    for (const token of ["", pool.token]) {
      await assert.rejects(new Client({ url, token, retryForMs: 0 }).cluster(), /HEDDLE_ADMIN_TOKEN/);
    }
  });
});
