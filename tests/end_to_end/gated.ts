import { until } from "../../harness/pool.ts";

/** Tasks that note each start in a file, and then wait until the test gives them a status to exit with. */
export function gatedTasks(pool, name = "job") {
  const base = `${pool.folder}/${name}`;
  Deno.writeTextFileSync(`${base}.starts`, "");
  const script = `echo $HEDDLE_TASK_INDEX $HEDDLE_CONTAINER_ID $$ >>"$0.starts"; echo began $HEDDLE_TASK_INDEX
    until [ -s "$0.$HEDDLE_TASK_INDEX" ]; do sleep 0.1; done
    echo done $HEDDLE_TASK_INDEX; exit $(cat "$0.$HEDDLE_TASK_INDEX")`;
  const starts = () =>
    Deno.readTextFileSync(`${base}.starts`).split("\n").slice(0, -1).map((line) => line.split(" "))
      .map(([index, container, pid]) => ({ index: Number(index), container, pid: Number(pid) }))
      .sort((a, b) => a.index - b.index);
  return {
    command: ["sh", "-c", script, base],
    starts,
    started: (count) => until(`${count} starts of ${name}`, () => starts().length >= count && starts()),
    finish: (index, status = 0) => Deno.writeTextFileSync(`${base}.${index}`, String(status)),
  };
}
