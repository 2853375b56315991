/** Compiled by TypeScript against the tarball's declarations, then run in Node. */
import { type Client, Engine, type Grant, Refusal } from "@heddle/heddle";
import type { AgentOptions } from "@heddle/heddle/agent";
import { simulate } from "@heddle/heddle/engine";
import type { ApplicationInfo } from "@heddle/heddle/sdk";
import type { ServerOptions } from "@heddle/heddle/server";

export type Options = AgentOptions | ServerOptions;

/** Each line is an error only while the types are there, and not `any`. */
export async function misuse(engine: Engine, client: Client): Promise<void> {
  // @ts-expect-error A node needs a size.
  engine.addNode({ id: "worker-2" });
  // @ts-expect-error A count is a number.
  await client.submit({ asks: [{ count: "two" }] });
  const application: ApplicationInfo = await client.wait("1");
  // @ts-expect-error There is no such state.
  if (application.state === "DONE") return;
}

const config = `<configuration>
  <property><name>yarn.scheduler.capacity.root.queues</name><value>default</value></property>
  <property><name>yarn.scheduler.capacity.root.default.capacity</name><value>100</value></property>
</configuration>`;
const engine = new Engine({ config });
engine.addNode({ id: "worker-1", memoryMb: 3072, vcores: 8 });
engine.submit({ user: "ci", asks: [{ count: 4, memoryMb: 1024 }] });
const granted: readonly Grant[] = engine.step(0).granted;

let refusal: string | undefined;
try {
  engine.submit({ user: "ci", queue: "nowhere", asks: [{}] });
} catch (error) {
  if (error instanceof Refusal) refusal = error.code;
}

const { observations } = simulate({
  config: { "yarn.scheduler.capacity.root.queues": "default", "yarn.scheduler.capacity.root.default.capacity": "100" },
  nodes: [{ memoryMb: 8192 }],
  apps: [{ name: "job", asks: [{ count: 2, seconds: 1 }] }],
  observe: [10],
});
console.log(JSON.stringify({ granted: granted.length, refusal, simulated: observations[0].apps.job.state }));
