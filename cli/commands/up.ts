import { resolve } from "node:path";
import { type Command, command } from "../command.ts";
import { isFile, placesOf } from "../data_folder.ts";
import { print } from "../output.ts";
import {
  addNodeOptions,
  agentOptionsOf,
  changesUser,
  type NodeFlags,
  noteIfHeard,
  runUntilSignal,
} from "./agent_options.ts";
import { addServeOptions, plainLog, readyLine, type ServeOptions, startServing } from "./serve.ts";

/** Other machines may depend on this server, so it outlives its own node. */
function serveOn({ message }: Error): void {
  noteIfHeard(`${message.replace(/\.$/, "")}. The server goes on without it, until "heddle up" is started again.`);
}

/** All that the server keeps on this machine, and that other users' tasks must not see. */
function placesOnDisk(flags: ServeOptions): string[] {
  const { dataFolder, database, storage } = placesOf(flags);
  const databaseFiles = isFile(database) ? ["", "-wal", "-shm"].map((suffix) => database + suffix) : [];
  return [dataFolder, ...databaseFiles, ...storage === "kv" ? [] : [storage]];
}

async function up(flags: ServeOptions & NodeFlags): Promise<void> {
  const server = await startServing(flags, plainLog);
  try {
    const node = agentOptionsOf(flags);
    const options = {
      ...node,
      hide: [...node.hide ?? [], ...placesOnDisk(flags)],
      url: server.url,
      token: server.adminToken,
      // Whatever address the server has taken, it is this machine's.
      allowHttp: flags.host === undefined ? undefined : true,
      runAs: flags.runAs ?? (Deno.uid() === 0 ? "root" : undefined),
      // The server's folder stays closed to the containers' user.
      dataDirectory: `${resolve(server.dataFolder)}${changesUser(flags) ? "-" : "/"}agent`,
    };
    await runUntilSignal(options, flags, async () => {
      const signIn = await server.signInUrl();
      print(`${readyLine(server.url)}\nDashboard (this link signs you in, once): ${signIn}`);
    }, serveOn);
  } finally {
    await server.close();
  }
}

export function upCommand(): Command {
  const made = command("up", "Start a server and a node on this machine. Your own jobs run as you.", [
    "heddle up",
    "heddle up --port 0 --data ./pool --memory 8G --vcores 8",
  ]);
  return addNodeOptions(addServeOptions(made)).action(up);
}
