import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { startTestServer } from "../support/server.ts";

Deno.test("the dashboard is served without a token, under a policy that allows only its own script and style", async () => {
  await using server = await startTestServer();
  const response = await fetch(server.url);
  const document = await response.text();
  assert.equal(response.status, 200);
  assert.equal(response.headers.get("content-type"), "text/html; charset=utf-8");

  const policy = response.headers.get("content-security-policy").split("; ");
  for (const tag of ["script", "style"]) {
    const [, inside] = new RegExp(`<${tag}[^>]*>(.*?)</${tag}`, "is").exec(document);
    assert.ok(policy.includes(`${tag}-src 'sha256-${createHash("sha256").update(inside).digest("base64")}'`), tag);
  }
  for (const rule of ["default-src 'none'", "connect-src 'self'", "frame-ancestors 'none'"]) {
    assert.ok(policy.includes(rule), rule);
  }
  assert.doesNotMatch(policy.join(), /unsafe|https?:|\*/);
  assert.match(document, /Preact.*Permission is hereby granted/s);
  assert.match(document, /Includes eventsource-parser.*Permission is hereby granted/s);
});
