/** Holds each reply, at the moment that an instance sends it, against the ledger. */
import { parseApplicationId } from "../../engine/values/ids.ts";
import { isLive, type Ledger } from "./ledger.ts";
import type { Results } from "./results.ts";
import { RULES, type World } from "./world.ts";

export interface Exchange {
  method: string;
  path: string;
  request: string | Uint8Array | undefined;
  status: number;
  reply: string;
  /** The last commit before the request reached the instance. */
  arrivedAfter: number;
}

const numberOf = (id: string) => parseApplicationId(id).app;

export function checkReply(world: World, ledger: Ledger, results: Results, exchange: Exchange): void {
  const { method, path, status, arrivedAfter } = exchange;
  const shows = (holds, what) => world.check(holds, RULES.committed, () => `${method} ${path} shows ${what}`);
  const keeps = (holds, what) => world.check(holds, RULES.kept, () => `${method} ${path} ${what}`);
  const rule = exchange.reply.includes('"damaged"') ? RULES.readable : RULES.quiet;
  world.check(status !== 500, rule, () => `${method} ${path} answered ${exchange.reply}`);
  const [, , , family, id, ...rest] = path.split("?")[0].split("/");
  const route = `${method} ${family}${id ? "/:id" : ""}${rest.map((part) => `/${part}`).join("")}`;
  if (route === "GET applications/:id") keeps(status !== 404, "has forgotten an application");
  if (status !== 200 || exchange.reply === "") return;
  const reply = JSON.parse(exchange.reply);
  results.noteSuccess(world, route, id, exchange.request, reply);
  const request = typeof exchange.request === "string" ? JSON.parse(exchange.request) : undefined;

  switch (route) {
    case "POST applications":
      return shows(ledger.applications.get(numberOf(reply.id))?.name === request.name, `application ${reply.id}`);
    case "GET applications/:id":
    case "POST applications/:id/kill": {
      const states = ledger.states.get(numberOf(id)) ?? [];
      const at = states.findLastIndex(({ state }) => state === reply.state);
      shows(at >= 0, `the state ${reply.state}`);
      return keeps(!(states[at + 1]?.sequence <= arrivedAfter), `shows ${reply.state}, which was over before it came`);
    }
    case "POST nodes/:id/register":
      return shows(ledger.get("node", id)?.incarnation >= reply.incarnation, `incarnation ${reply.incarnation}`);
    case "POST nodes/:id/sync":
      for (const { serial, index } of reply.launch.flatMap(({ containers }) => containers)) {
        const container = ledger.containers.get(serial);
        shows(container?.node === id && container.index === index, `an order to launch ${serial}`);
      }
      for (const { serial } of reply.stop) {
        const container = ledger.containers.get(serial);
        shows(container?.stop || container?.end, `an order to stop ${serial}`);
      }
      for (const { serial } of request.ended ?? []) {
        keeps(!isLive(ledger.containers.get(serial) ?? {}), `took the end of ${serial}, which is still live`);
      }
      return;
    case "POST applications/:id/master/heartbeat":
      for (const { serial, revision, node, end } of reply.news) {
        const container = ledger.containers.get(serial);
        const known = container?.app === numberOf(id) && container.node === node && container.revision >= revision;
        shows(known && (!end || end.exitCode === container.end?.exitCode), `news of container ${serial}`);
      }
      for (const { id: name, revision } of reply.refused?.length ? [] : request.asks ?? []) {
        const stored = [...ledger.asks.values()].findLast((ask) =>
          ask.app === numberOf(id) && ask.attempt === request.attempt && ask.name === name
        );
        keeps(stored?.revision >= revision, `took revision ${revision} of ask ${name}, which is not stored`);
      }
  }
}
