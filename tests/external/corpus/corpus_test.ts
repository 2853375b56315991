import assert from "node:assert/strict";
import { checkConfig } from "../../../engine/config/lint/lint.ts";

// Public configuration files with Hadoop's verdict on each. They are other people's, so they live beside the repository.
const CORPUS = new URL("../../../../shared/corpus/", import.meta.url);
const read = (name: string) => Deno.readTextFileSync(new URL(name, CORPUS));
const verdicts = read("hadoop-verdicts.jsonl").trim().split("\n").map((line) => JSON.parse(line));

/** For each of Hadoop's refusals, our words for the same cause. */
const CAUSES = [
  [/ClassNotFoundException: (fifo|fair)/, /ordering-policy: "(fifo|fair)".*of a parent queue/],
  [/missing child queue names/, /root\.queues: it is missing/],
  [/Wstx|SAXParse/, /Cannot read the XML/],
  [/can never be reached/, /can never be reached/],
  [/Cannot parse resource values/, /is not resources in a form/],
  [/cannot also include a maxAMShare/, /parent queue cannot have a maxAMShare/],
];

const KEYWORDS = />(\s*)(running|stopped|true|false|fifo|fair|drf|utilization|priority-utilization)(\s*)</gi;
const isAcl = (element: string) => /acl/i.test(element.match(/<name>[^<]*/)?.[0] ?? "");
const VARIANTS = {
  "as it is": (text) => text,
  "with a BOM": (text) => `\ufeff${text.replace(/^\ufeff/, "")}`,
  "with CRLF": (text) => text.replace(/\r?\n/g, "\r\n"),
  "with stray spaces": (text) =>
    text
      .replace(/<property>.*?<\/property>/gs, (element) =>
        isAcl(element)
          ? element
          : element.replace(/<value>([^<]*)</, (_, value) =>
            `<value>\n  ${value.replaceAll(",", " , ")}\t <`))
      .replace(/<(name|weight|m(?:in|ax)Resources|maxRunningApps|schedulingPolicy)>([^<]*)</g, "<$1> $2 <")
      .replaceAll("\n", " \n"),
  "in lower case": (text) => text.replace(KEYWORDS, (found) => found.toLowerCase()),
  "in upper case": (text) => text.replace(KEYWORDS, (found) => found.toUpperCase()),
};

function assertTree(queues, expected) {
  assert.deepEqual(Object.keys(queues).sort(), Object.keys(expected).sort());
  for (const [path, facts] of Object.entries(expected)) {
    for (const [name, value] of Object.entries(facts)) {
      const ours = queues[path][name];
      assert.ok(ours === value || Math.abs(ours - value) < 1e-3, `${path} ${name}: ${ours}, but Hadoop has ${value}`);
    }
  }
}

function assertVerdict({ ok, problems, queues }, verdict) {
  const said = (severity) =>
    problems.filter((problem) => problem.severity === severity).map(({ message }) => message).join("\n");
  if (verdict.queues) {
    assert.equal(said("error"), "");
    assertTree(queues, verdict.queues);
  } else if (/Illegal capacity sum of 0\./.test(verdict.error)) {
    assert.ok(ok);
    assert.match(said("warning"), /shadow queue/);
  } else {
    const [, cause] = CAUSES.find(([hadoops]) => hadoops.test(verdict.error));
    assert.match(said("error"), new RegExp(cause, "i"));
  }
}

for (const verdict of verdicts) {
  Deno.test(`${verdict.file} ${verdict.queues ? "gives Hadoop's tree" : "has Hadoop's fault named"}`, async (test) => {
    for (const [name, vary] of Object.entries(VARIANTS)) {
      await test.step(
        name,
        () => assertVerdict(checkConfig([{ name: verdict.file, text: vary(read(verdict.file)) }]), verdict),
      );
    }
  });
}

Deno.test("every yarn-site.xml loads", () => {
  for (const { name } of Deno.readDirSync(new URL("yarn-site", CORPUS))) {
    const { problems } = checkConfig([{ name, text: read(`yarn-site/${name}`) }]);
    assert.deepEqual(problems.filter(({ severity }) => severity === "error"), []);
  }
});
