/** Calls to Hadoop's routes, and the clusters that the tests of them share. */
import assert from "node:assert/strict";
import { CAPACITY } from "../server/scene.ts";
import { ADMIN_TOKEN } from "../support/server.ts";

export const recorded = (name, reviver?) =>
  JSON.parse(Deno.readTextFileSync(new URL(`../../peer/rest/${name}.json`, import.meta.url)), reviver);

/** `send("PUT /path", body)` gives the whole reply; `ok` and `refused` check its status. A `token` of null sends none. */
export function restOf({ url }, token: string | null = ADMIN_TOKEN) {
  async function send(request, body?, headers = {}) {
    const [method, path] = request.startsWith("/") ? ["GET", request] : request.split(" ");
    const response = await fetch(`${url}/ws/v1/cluster${path}`, {
      method,
      headers: { ...token && { authorization: `Bearer ${token}` }, ...headers },
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
    const text = await response.text();
    const json = response.headers.get("content-type")?.startsWith("application/json") ? JSON.parse(text) : undefined;
    return { status: response.status, headers: response.headers, text, json };
  }
  async function ok(request, body?, headers?) {
    const { status, text, json } = await send(request, body, headers);
    assert.ok(status === 200 || status === 202, `${request}: ${status} ${text}`);
    return json;
  }
  async function refused(expected, message, request, body?, headers?) {
    const { status, text, json } = await send(request, body, headers);
    assert.equal(status, expected, text);
    assert.match(json.RemoteException.message, message);
  }
  async function submit(fields = {}, command = "sleep 60") {
    const id = (await ok("POST /apps/new-application"))["application-id"];
    await ok("POST /apps", { "application-id": id, "am-container-spec": { commands: { command } }, ...fields });
    return id;
  }
  const app = async (id) => (await ok(`/apps/${id}`)).app;
  const names = async (query = "") => ((await ok(`/apps?${query}`)).apps.app ?? []).map(({ name }) => name);
  /** Every queue of the capacity scheduler's reply, by path. */
  async function queues() {
    const below = (queue) => [[queue.queuePath, queue], ...(queue.queues?.queue ?? []).flatMap(below)];
    return Object.fromEntries(below((await ok("/scheduler")).scheduler.schedulerInfo));
  }
  return { send, ok, refused, submit, app, names, queues };
}

export const entriesOf = (values) => ({ entry: Object.entries(values).map(([key, value]) => ({ key, value })) });
export const queueChange = (queue, values) => ({ "queue-name": queue, params: entriesOf(values) });

/** A whole configuration from the capacity scheduler's properties, without their prefix. */
export const capacitySource = (values, others = {}) => ({
  properties: {
    ...Object.fromEntries(Object.entries(values).map(([name, value]) => [`${CAPACITY}.${name}`, String(value)])),
    ...others,
  },
});

export const TWO_QUEUES = capacitySource({
  "root.queues": "a,b",
  "root.a.capacity": 50,
  "root.b.capacity": 50,
  "maximum-am-resource-percent": 1,
}, { "yarn.cluster.max-application-priority": "10" });
