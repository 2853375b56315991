/** Runs in Node: as a submitter, as the master that it submits, and as that master's tasks. */
import { readFile } from "node:fs/promises";
import process from "node:process";
import { ApplicationMaster, Client, HeddleError, Task } from "@heddle/heddle/sdk";

const [, , role] = process.argv;
const decode = (bytes) => new TextDecoder().decode(bytes);

const launchOf = (role) => ({ command: [process.execPath, import.meta.filename, role] });

if (role === "task") {
  const task = new Task();
  task.report(1, `hello from ${task.index}`);
  await task.save("square", String(task.index ** Number(await readFile("power", "utf8"))));
  await task.flush();
} else if (role === "master") {
  const master = await ApplicationMaster.register();
  const launch = { ...launchOf("task"), files: [await master.upload("power", "2")] };
  const runs = [];
  for await (const container of master.request({ count: 3, memoryMb: 512 })) {
    runs.push(container.run(launch, { onReport: ({ message }) => console.log(message) }));
  }
  await master.finish((await Promise.all(runs)).every((end) => end.exitCode === 0) ? "SUCCEEDED" : "FAILED");
} else {
  const client = new Client();
  const events = client.events();
  await events.next();
  const { id } = await client.submit({ master: { launch: launchOf("master") } });
  let printed = "";
  for await (const { data } of client.logs(id, { follow: true })) printed += decode(data);
  for await (const event of events) if (event.application === id) break;
  const outputs = await client.outputs(id);
  console.log(JSON.stringify({
    runtime: globalThis.Deno ? "deno" : "node",
    status: (await client.wait(id)).finalStatus,
    lines: printed.trim().split("\n").sort(),
    squares: (await Promise.all(outputs.map((output) => client.download(output.id)))).map(decode).sort(),
    refusal: await client.queues.get("nowhere").catch((error) => error instanceof HeddleError),
  }));
}
