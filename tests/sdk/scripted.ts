/** A connection whose server is a function and whose clock moves only when nothing else can. */
import { withRuntime } from "../../sdk/runtime.ts";
import { manualClock } from "../support/manual_clock.ts";

export const refusal = (status, code, message = code, headers = {}) =>
  Response.json({ error: { code, message } }, { status, headers });

/** A request that is never answered. */
export const silence = ({ signal }) =>
  new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));

export const outage = () => Promise.reject(new TypeError("fetch failed", { cause: new Error("connection refused") }));

export function scripted(answer, settings = {}) {
  const requests = [];
  const { clock, time, timers } = manualClock();
  async function fetch(url, init) {
    const body = typeof init.body === "string" ? JSON.parse(init.body) : init.body;
    const request = { ...init, url, body, atMs: time.nowMs, number: requests.length };
    requests.push(request);
    const reply = await answer(request);
    return reply instanceof Response ? reply : Response.json(reply);
  }
  /** Fires timers, earliest first, until `promise` settles. */
  async function settle(promise) {
    let settled = false;
    promise.then(() => settled = true, () => settled = true);
    for (let turns = 0; turns < 2000; turns++) {
      await new Promise((resolve) => setTimeout(resolve));
      if (settled) return promise;
      const [timer] = [...timers].sort((a, b) => a.atMs - b.atMs);
      if (!timers.delete(timer)) continue;
      time.nowMs = timer.atMs;
      timer.callback();
    }
    throw new Error("It never settled");
  }
  const options = { url: "http://127.0.0.1:1", token: "secret", fetch, ...settings };
  return { options: withRuntime(options, { clock }), requests, timers, settle, clock };
}
