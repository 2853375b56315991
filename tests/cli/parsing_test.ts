/** A line means the same whether commander reads it, or the reader that spares loading commander. */
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { program } from "../../cli/parsing/commander.ts";
import { readPlainLine } from "../../cli/parsing/plain.ts";
import { allCommands, commandNamed } from "../../cli/program.ts";

const VALUES = ["3", "0", "-1", "5s", "2G", "30%", "a=1", "a,b", "stdout", "bash", "pool", "running", "x y", "", "-"];
const ODD_WORDS = ["--", "-h", "--help", "--version", "--nonsense", "help", "-ff"];

const comparable = ({ command, operands, options }) => ({ name: command.name, operands, options });
const withMembers = (command) => [command, ...command.members.flatMap(withMembers)];

function silence(command) {
  command.configureOutput({ writeOut() {}, writeErr() {}, outputError() {} });
  command.commands.forEach(silence);
}

async function byCommander(args) {
  let invocation;
  const heddle = await program((read) => invocation = read);
  silence(heddle);
  heddle.parse(args, { from: "user" });
  return comparable(invocation);
}

/** Mostly flags of this command with values, so that many of the lines are correct. */
function linesFor(command) {
  const family = withMembers(command);
  const value = fc.constantFrom(...VALUES);
  const flags = family.flatMap(({ options }) => options.flatMap(({ usage }) => usage.match(/(?<!\S)-[\w-]+/g)));
  const flag = fc.constantFrom("--json", ...flags);
  const name = fc.constantFrom(...family.map(({ name }) => name));
  const phrase = fc.oneof(
    { weight: 4, arbitrary: fc.tuple(flag, value) },
    { weight: 2, arbitrary: fc.tuple(flag, value).map((pair) => [pair.join("=")]) },
    { weight: 2, arbitrary: fc.tuple(flag) },
    { weight: 4, arbitrary: fc.tuple(value) },
    { weight: 1, arbitrary: fc.tuple(name) },
    { weight: 1, arbitrary: fc.tuple(fc.constantFrom(...ODD_WORDS)) },
  );
  const start = fc.constantFrom([], ...command.members.map(({ name }) => [name]));
  return fc.tuple(start, fc.array(phrase, { maxLength: 4 })).map((parts) => parts.flat(2));
}

Deno.test("commander gives the same for each line that is read without it", async () => {
  for (const [, command] of await allCommands()) {
    const lines = fc.sample(linesFor(command), { seed: 1, numRuns: 1500 });
    const distinct = [...new Map(lines.map((args) => [JSON.stringify(args), args])).values()];
    const read = distinct.filter((args) => readPlainLine(command, args)).slice(0, 40);
    assert.ok(read.length > 0, `no line of ${command.name} was read`);
    for (const args of read) {
      const line = [command.name, ...args];
      assert.deepEqual(comparable(readPlainLine(command, args)), await byCommander(line), JSON.stringify(line));
    }
  }
});

Deno.test("everyday lines need no commander", async () => {
  const lines = [
    "run -- true",
    "run --count=3 --no-progress --env A=1 --env B=2 --memory 2G ls -l --count",
    "logs 7 -f --tail 20",
    "kill 7 8",
    "nodes",
    "nodes drain gpu-1",
    "queues --json",
    "queues add research --guarantee 50%",
  ];
  for (const line of lines) {
    const [name, ...args] = line.split(" ");
    assert.deepEqual(comparable(readPlainLine(await commandNamed(name), args)), await byCommander([name, ...args]));
  }
});

Deno.test("each command is listed under its own name", async () => {
  for (const [, { name }] of await allCommands()) assert.equal((await commandNamed(name))?.name, name);
});
