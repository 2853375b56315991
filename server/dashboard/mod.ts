/** The dashboard is one document with its script and style inside, so a rollout cannot mix two releases' parts. */
import { createHash } from "node:crypto";
import type { Route } from "../http/route.ts";
import { SCRIPT, STYLE } from "./assets.generated.ts";

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><rect width="16" height="16" rx="4" ` +
  `fill="#3d5aa9"/><path d="M5 4v8M11 4v8M3 8h10" stroke="#fff" stroke-width="1.6" stroke-linecap="round"/></svg>`;

const DOCUMENT = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Heddle</title>
<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(ICON)}">
<style>${STYLE}</style>
<body>
<noscript>Heddle's dashboard needs JavaScript. The <code>heddle</code> command shows the same in a terminal.</noscript>
<div id="app"></div>
<script type="module">${SCRIPT}</script>
</body>
</html>
`;

const hashOf = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

const HEADERS = {
  "content-type": "text/html; charset=utf-8",
  "content-security-policy": [
    "default-src 'none'",
    `script-src ${hashOf(SCRIPT)}`,
    `style-src ${hashOf(STYLE)}`,
    "connect-src 'self'",
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join("; "),
};

export const dashboardRoutes: readonly Route[] = [
  { method: "GET", path: "/", access: "public", handle: () => new Response(DOCUMENT, { headers: HEADERS }) },
];
