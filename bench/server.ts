import { propertiesToXml } from "../protocol/config_xml.ts";
import { API_PREFIX } from "../protocol/routes.ts";
import type { Pool } from "../harness/pool.ts";
import type { Caller } from "./load/api.ts";

export async function saveConfig({ folder }: Pool, properties: Record<string, string>): Promise<string> {
  await Deno.writeTextFile(`${folder}/config.xml`, propertiesToXml(properties));
  return `${folder}/config.xml`;
}

export async function metricOf(admin: Caller, name: string): Promise<number> {
  const text = await admin.text(`${API_PREFIX}/metrics`);
  const match = new RegExp(`^${name} (\\S+)$`, "m").exec(text);
  if (!match) throw new Error(`Cannot read the metric ${name}: the server has none`);
  return Number(match[1]);
}

export const snapshotsOf = (admin: Caller): Promise<number> => metricOf(admin, "heddle_store_snapshots_total");
