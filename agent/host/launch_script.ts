/** Makes one shell word of any text. */
export function quote(text: string): string {
  if (text.includes("\0")) throw new Error("an argument or variable holds a NUL character");
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** The script that becomes a container's process. Later variables win over earlier ones. */
export function launchScript(
  workDirectory: string,
  variables: Iterable<readonly [name: string, value: string]>,
  command: readonly string[],
): string {
  const exports = Array.from(new Map(variables), ([name, value]) => {
    if (!/^[A-Za-z_]\w*$/.test(name)) throw new Error(`${JSON.stringify(name)} is not a name for a variable`);
    return `export ${name}=${quote(value)}`;
  });
  if (!command[0]) throw new Error("the command is empty");
  return [
    "#!/bin/sh",
    "exec </dev/null >>stdout 2>>stderr",
    `cd ${quote(workDirectory)} || exit 126`,
    ...exports,
    `exec ${command.map(quote).join(" ")}`,
    "",
  ].join("\n");
}

/** What the supervisor records when its agent died before letting it start. */
export const NEVER_STARTED = "never-started";

/**
 * Leads a container's session and records its exit status, which an agent that has restarted could not wait for.
 * It holds back until the agent has journaled its pid, so a command runs only if the journal knows of it.
 */
export const SUPERVISOR = `trap : HUP INT QUIT TERM USR1 USR2
read -r go || { echo ${NEVER_STARTED} >status; exit; }
/bin/sh ./launch.sh
code=$?
echo $code >status
exit $code`;
