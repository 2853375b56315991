/** Makes one shell word of any text. */
export function quote(text: string): string {
  if (text.includes("\0")) throw new Error("an argument or variable holds a NUL character");
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** The task enters the folder itself, so it gets in only where its account and its sandbox let it. */
export function entering(folder: string, enclosed: boolean): string[] {
  const unseen = enclosed ? " An isolated task sees only the folders that its node's agent shares (--share)." : "";
  const why = `it is missing, not a folder, or closed to this task.${unseen}`;
  const words = `${quote(`heddle: Cannot run in ${JSON.stringify(folder)} on `)}"$HEDDLE_NODE"${quote(`: ${why}`)}`;
  return [`cd ${quote(folder)} 2>/dev/null || { printf '%s\\n' ${words} >&2; exit 126; }`];
}

export function exporting(variables: Iterable<readonly [name: string, value: string]>): string[] {
  return Array.from(variables, ([name, value]) => {
    if (!/^[A-Za-z_]\w*$/.test(name)) throw new Error(`${JSON.stringify(name)} is not a name for a variable`);
    return `export ${name}=${quote(value)}`;
  });
}

/** The script that becomes a container's process. */
export function launchScript(
  workDirectory: string,
  variables: Iterable<readonly [name: string, value: string]>,
  command: readonly string[],
  prologue: readonly string[] = [],
  beforeCommand: readonly string[] = [],
): string {
  if (!command[0]) throw new Error("the command is empty");
  return [
    "#!/bin/sh",
    ...prologue,
    `cd ${quote(workDirectory)} || exit 126`,
    ...exporting(variables),
    ...beforeCommand,
    `exec ${command.map(quote).join(" ")} </dev/null`,
    "",
  ].join("\n");
}
