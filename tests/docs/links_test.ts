import assert from "node:assert/strict";
import { existsSync } from "node:fs";

const ROOT = new URL("../../", import.meta.url);

function pagesIn(folder: string): string[] {
  return Array.from(Deno.readDirSync(new URL(folder, ROOT)), ({ name }) => `${folder}${name}`)
    .filter((path) => path.endsWith(".md"));
}

const withoutBlocks = (text: string): string => text.replace(/^ *```.*?^ *```/gms, "");

/** As GitHub makes them: a repeated heading gets a number. */
function anchorsOf(text: string): Set<string> {
  const anchors = new Set<string>();
  for (const [, heading] of withoutBlocks(text).matchAll(/^#+ (.*)/gm)) {
    const slug = heading.toLowerCase().replace(/[^\p{L}\p{N} _-]/gu, "").replaceAll(" ", "-");
    let anchor = slug;
    for (let repeat = 1; anchors.has(anchor); repeat++) anchor = `${slug}-${repeat}`;
    anchors.add(anchor);
  }
  return anchors;
}

function relativeLinks(text: string): string[] {
  const prose = withoutBlocks(text).replace(/`[^`]*`/g, "");
  return Array.from(prose.matchAll(/\]\(([^)\s]+)|^\[[^\]]+\]: (\S+)/gm), ([, inline, defined]) => inline ?? defined)
    .filter((link) => !URL.canParse(link));
}

function brokenLinks(page: string, text = Deno.readTextFileSync(new URL(page, ROOT))): string[] {
  return relativeLinks(text).filter((link) => {
    const target = new URL(link, new URL(page, ROOT));
    if (!target.href.startsWith(ROOT.href) || !existsSync(target)) return true;
    return target.hash !== "" && !anchorsOf(Deno.readTextFileSync(target)).has(decodeURI(target.hash.slice(1)));
  }).map((link) => `${page}: ${link}`);
}

Deno.test("every relative link and anchor in the manual resolves", () => {
  assert.deepEqual(["", "docs/", "peer/"].flatMap(pagesIn).flatMap((page) => brokenLinks(page)), []);
});

Deno.test("the README links to every page of the manual", () => {
  const linked = relativeLinks(Deno.readTextFileSync(new URL("README.md", ROOT)));
  assert.deepEqual(pagesIn("docs/").filter((page) => !linked.includes(page)), []);
});

Deno.test("a missing file or anchor is noticed, and code and other sites are passed over", () => {
  const text = [
    "[a](gone.md) [b](docs/cli.md#gone) [c](docs/cli.md#tokens) [d](#limits) [e](https://example.com) `[f](code.md)`",
    "```\n[g](block.md)\n```",
    "[h]: docs/gone.md",
  ].join("\n");
  const broken = ["gone.md", "docs/cli.md#gone", "docs/gone.md"];
  assert.deepEqual(brokenLinks("README.md", text), broken.map((link) => `README.md: ${link}`));
});
