/**
 * The entry point for Deno Deploy. It takes no arguments and writes no file. From the environment it reads
 * HEDDLE_ADMIN_TOKEN, HEDDLE_ALLOWED_HOSTS, HEDDLE_KV_URL (Deploy's own database without it), HEDDLE_STORAGE with
 * AWS's variables, HEDDLE_BIND and PORT.
 */
import { adminTokenWarning, cleanAdminToken } from "./admin_token.ts";
import { NO_ADMIN_TOKEN } from "./auth/authenticate.ts";
import { jsonLog } from "./log.ts";
import { serve } from "./serve.ts";
import { untilSignal } from "./signals.ts";

const setting = (name: string): string | undefined => Deno.env.get(name)?.trim() || undefined;

function port(): number {
  const text = setting("PORT") ?? "8000";
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new Error(`Cannot use PORT=${text}: give a number from 0 to 65535`);
}

try {
  const adminToken = cleanAdminToken(setting("HEDDLE_ADMIN_TOKEN"));
  const warning = adminToken === undefined ? NO_ADMIN_TOKEN : adminTokenWarning(adminToken);
  if (warning) jsonLog({ level: adminToken ? "warn" : "error", message: warning });
  const server = await serve({
    adminToken,
    allowedHosts: setting("HEDDLE_ALLOWED_HOSTS")?.split(/[\s,]+/),
    kv: setting("HEDDLE_KV_URL"),
    storage: setting("HEDDLE_STORAGE"),
    host: setting("HEDDLE_BIND") ?? (setting("DENO_DEPLOYMENT_ID") ? "0.0.0.0" : "127.0.0.1"),
    port: port(),
  });
  untilSignal().then(() => server.close()).then(() => Deno.exit(0));
  console.log(JSON.stringify({ time: new Date(), level: "info", message: "Heddle is ready", url: server.url }));
} catch (error) {
  jsonLog({ level: "error", message: error instanceof Error ? error.message : String(error) });
  Deno.exit(1);
}
