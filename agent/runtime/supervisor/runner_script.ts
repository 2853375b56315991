/**
 * The runner is a shell inside the enclosure, with the task's own rights. It reads its commands from the agent, so a
 * container runs only once the journal knows of it, and the runner ends when the agent has gone. A container then costs
 * one fork, and the next of the same job can follow it without a new supervisor, relays or namespaces.
 *
 * It has the task's streams on 1 and 7. It speaks to the agent on 2 and, for a later agent, to the file `results` on 5:
 * see `run_status.ts`.
 */
import type { Enclosure } from "../isolation/isolator.ts";
import { exporting, quote } from "./launch_script.ts";
import { SIGNALS } from "./supervisor_script.ts";

/** The agent sends SIGTERM only after `started`, when it is no longer caught. A dead agent's pipe raises SIGPIPE. */
const BEGIN = `begin() {
  trap '' PIPE
  echo started >&5; echo started >&2
  trap - PIPE
  exec 2>&7 5>&- 7>&-
}`;

/**
 * The end of a namespace's first process takes every other with it, so after a signal it waits for them: a shell may
 * die at once while its child is still saving a checkpoint.
 */
const END = `end() {
  code=$?
  while [ "$stopping" ] && [ $$ = 1 ] && kill -s 0 -- -1; do command -p sleep 0.05; done
  times >&5; echo $code >&5
  if [ -z "$stopping" ] && is_unused; then echo ready >&2; else stopping=1; fi
  times >&2; echo $code >&2
  [ -z "$stopping" ] || exit
}`;

/** In a namespace of its own, every other process descends from the runner. */
const HAS_NO_CHILDREN = `line=unknown; { read -r line </proc/$$/task/$$/children; } 2>&-
  [ -z "$line" ] || return`;

/** Each of these files has a line of headings, and one for each object. */
const HAS_NO_IPC_OBJECTS = `for kind in shm sem msg; do
    { read -r line; ! read -r line; } </proc/sysvipc/$kind || return
  done`;

/** What the agent sends first. The runner's `ready` then shows that it is enclosed, and can fork. */
export function preamble({ privateFolders = [], ownPids }: Enclosure): string {
  const patterns = privateFolders.flatMap((folder) => [`${quote(folder)}/*`, `${quote(folder)}/.*`]);
  return `trap stopping=1 PIPE ${SIGNALS}
cd /
${BEGIN}
${END}
list() { set -- ${patterns.join(" ")}; listed=$*; }
list; unused=$listed
is_unused() {
  ${HAS_NO_CHILDREN}
  ${ownPids ? HAS_NO_IPC_OBJECTS : ""}
  list; [ "$listed" = "$unused" ]
}
(:) && echo ready >&2 || exit
`;
}

/** One line for the shell, so that it runs nothing of a text that the agent's death has cut short. */
export function runText(launchScript: string, secrets: Readonly<Record<string, string>>): string {
  return ["(", "begin", ...exporting(Object.entries(secrets)), launchScript, "); end", ""].join("\n");
}
