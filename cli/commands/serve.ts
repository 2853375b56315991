import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { join } from "node:path";
import type { ConfigSource } from "../../engine/config.ts";
import { fetchFor } from "../../sdk/loopback.ts";
import { adminTokenWarning, cleanAdminToken } from "../../server/admin_token.ts";
import type { Log } from "../../server/log.ts";
import { untilSignal } from "../../server/signals.ts";
import { type Command, command } from "../command.ts";
import {
  addStoreOptions,
  ensureDatabase,
  placesOf,
  requireDatabaseBesideStorage,
  type StoreFlags,
} from "../data_folder.ts";
import { announceLocalServer } from "../local_server.ts";
import { byteCount, duration, integer, names, oneOf, repeated } from "../options.ts";
import { note, print } from "../output.ts";

export { untilSignal };

export interface ServeOptions extends StoreFlags {
  readonly port: number;
  readonly host?: string;
  readonly config?: readonly string[];
  readonly auth?: "token" | "simple";
  readonly allowHost?: readonly string[];
  readonly requestsPerSecond?: number;
  readonly keepApplications?: number;
  readonly keepFor?: number;
  readonly keepResults?: number;
  readonly maxFile?: number;
  readonly maxLog?: number;
  readonly logWait?: number;
  readonly maxUserStorage?: number;
  readonly maxStorage?: number;
}

export interface Serving {
  readonly url: string;
  readonly adminToken: string;
  readonly dataFolder: string;
  /** A link that signs one browser in as the administrator. */
  signInUrl(): Promise<string>;
  close(): Promise<void>;
}

export const readyLine = (url: string): string => `Heddle is ready at ${url}`;

export function addServeOptions(target: Command): Command {
  return addStoreOptions(target)
    .option("--port <port>", "the port; 0 picks a free one", integer(0, 65_535), 8088)
    .option("--host <address>", "the address to listen on (default: 127.0.0.1)")
    .option("--config <path>", "XML files, or a folder of them, for an empty database; may be repeated", repeated)
    .option("--auth <kind>", "token, or simple to trust user.name (default: token)", oneOf(["token", "simple"]))
    .option("--allow-host <name>", "a name that clients reach the server by, as in HEDDLE_ALLOWED_HOSTS", names)
    .option("--requests-per-second <n>", "the rate limit of one user or node (default: 2000)", integer(1))
    .option("--keep-results <time>", "how long every job's logs and outputs are kept (default: 7d)", duration)
    .option("--keep-applications <n>", "how many other ended applications are kept (default: 10000)", integer(0))
    .option("--keep-for <time>", "how long those are kept (default: 30d)", duration)
    .option("--max-file <size>", "the largest file or output (default: 64G; in kv, 64M)", byteCount)
    .option("--max-log <size>", "how much of a task's stdout or stderr is kept (default: 4G; in kv, 64M)", byteCount)
    .option("--log-wait <time>", "how long output that nobody reads may wait on its node (default: 3m)", duration)
    .option("--max-user-storage <size>", "one user's files and logs (default: 1T; in kv, 2G)", byteCount)
    .option("--max-storage <size>", "everyone's files and logs (default: 4T; in kv, 8G)", byteCount);
}

/** Made on the first start, and readable by the owner alone. */
async function storedAdminToken(dataFolder: string): Promise<string> {
  const path = join(dataFolder, "admin-token");
  const made = `heddle_admin_${randomBytes(24).toString("hex")}\n`;
  await Deno.writeTextFile(path, made, { mode: 0o600, createNew: true }).catch((error) => {
    if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
  });
  const token = cleanAdminToken(await Deno.readTextFile(path));
  if (token === undefined) {
    throw new Error(`Cannot read the admin token: ${path} is empty. Delete it to get a new one.`);
  }
  return token;
}

/** Refuses a broken configuration here, where the problems still have their files and lines. */
async function readConfig(paths: readonly string[]): Promise<ConfigSource> {
  const { loadConfigFiles } = await import("../config_files.ts");
  const { compileConfig, hasErrors, readConfigFiles } = await import("../../engine/config.ts");
  const { source, origins, problems } = readConfigFiles(await loadConfigFiles(paths));
  if (!hasErrors(problems)) problems.push(...compileConfig(source, { origins }).problems);
  for (const { severity, file, line, message } of problems.filter(({ severity }) => severity !== "info")) {
    note(`${file === undefined ? "heddle" : line === undefined ? file : `${file}:${line}`}: ${severity}: ${message}`);
  }
  if (hasErrors(problems)) throw new Error("Cannot start: the configuration has errors.");
  return source;
}

const isLoopback = (host: string): boolean => /^(localhost|127(\.\d+){3}|::1)$/i.test(host);

/** For a terminal that a person watches: no routine entries, and none about nodes, whose agent speaks for itself. */
export const plainLog: Log = ({ level, message, cause, node }) => {
  if (level !== "info" && node === undefined) note(`heddle: ${message}${cause === undefined ? "" : `: ${cause}`}`);
};

/** Starts the server and tells this user's clients where it is. It prints only warnings and its log. */
export async function startServing(options: ServeOptions, log?: Log): Promise<Serving> {
  const { host = "127.0.0.1", port, auth, requestsPerSecond } = options;
  const config = options.config && await readConfig(options.config);
  const places = placesOf(options);
  const { dataFolder } = places;
  await Deno.mkdir(dataFolder, { recursive: true, mode: 0o700 }).catch((error) => {
    throw new Error(`Cannot make the data folder ${dataFolder}: ${error.message}`, { cause: error });
  });
  await requireDatabaseBesideStorage(places);
  await ensureDatabase(places.database);
  const adminToken = cleanAdminToken(Deno.env.get("HEDDLE_ADMIN_TOKEN")) ?? await storedAdminToken(dataFolder);
  const { serve } = await import("../../server/serve.ts");
  const server = await serve({
    host,
    port,
    auth,
    adminToken,
    config,
    requestsPerSecond,
    log,
    kv: places.database,
    storage: places.storage,
    allowedHosts: [
      ...options.allowHost ?? [],
      ...Deno.env.get("HEDDLE_ALLOWED_HOSTS")?.split(/[\s,]+/) ?? [],
      ...isLoopback(host) ? [] : [hostname()],
    ],
    limits: {
      resultLifetimeMs: options.keepResults,
      archivedApplications: options.keepApplications,
      archiveLifetimeMs: options.keepFor,
      fileBytes: options.maxFile,
      logBytes: options.maxLog,
      logWaitMs: options.logWait,
      ownerFileBytes: options.maxUserStorage,
      totalFileBytes: options.maxStorage,
    },
  });
  const { url } = server;
  const warnings = [
    adminTokenWarning(adminToken),
    auth === "simple" && "With --auth simple, anyone who can reach the port can run commands on the nodes",
    !isLoopback(host) && "Off loopback, tokens travel in the clear unless a proxy adds HTTPS",
  ];
  for (const warning of warnings) if (warning) note(`heddle: ${warning}.`);
  const withdraw = await announceLocalServer({ url, token: adminToken }).catch((error) => {
    note(`heddle: Cannot leave a note for this machine's clients, so they need HEDDLE_URL: ${error.message}`);
  });
  return {
    url,
    adminToken,
    dataFolder,
    async signInUrl(): Promise<string> {
      const headers = { authorization: `Bearer ${adminToken}` };
      const reply = await (await fetchFor(url)(`${url}/api/v1/sign-in/codes`, { method: "POST", headers })).json();
      if (reply.error) throw new Error(reply.error.message);
      return `${url}/#code=${reply.code}`;
    },
    async close(): Promise<void> {
      await withdraw?.();
      await server.close();
    },
  };
}

export function serveCommand(): Command {
  const serve = command("serve", "Run the server. Machines join it with `heddle agent`.", [
    "heddle serve",
    "heddle serve --config /etc/hadoop/conf --data /var/lib/heddle",
    "heddle serve --host 0.0.0.0 --allow-host heddle.example.com --kv http://127.0.0.1:4512",
  ]);
  return addServeOptions(serve).action(async (options: ServeOptions) => {
    const serving = await startServing(options);
    const signalled = untilSignal();
    print(readyLine(serving.url));
    await signalled;
    await serving.close();
  });
}
