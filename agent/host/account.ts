/** The user that containers run as, where that is not the agent's own. */
export interface Account {
  readonly name: string;
  readonly uid: number;
  readonly gid: number;
}

/** Looks a user up, and checks that the agent may become them. `undefined` means the agent's own user. */
export async function findAccount(name: string): Promise<Account | undefined> {
  async function id(flag: string): Promise<number> {
    const { success, stdout } = await new Deno.Command("id", { args: [flag, "--", name] }).output();
    if (!success) throw new Error(`Cannot run containers as ${JSON.stringify(name)}: there is no such user`);
    return Number(new TextDecoder().decode(stdout));
  }
  const [uid, gid] = await Promise.all([id("-u"), id("-g")]);
  if (uid === Deno.uid()) return undefined;
  if (Deno.uid() !== 0) throw new Error(`Cannot run containers as ${name}: only root can become another user`);
  return { name, uid, gid };
}

export async function checkReach({ name, uid, gid }: Account, folder: string): Promise<void> {
  const command = new Deno.Command("/bin/sh", { args: ["-c", 'cd "$0"', folder], cwd: "/", clearEnv: true, uid, gid });
  if ((await command.output()).success) return;
  throw new Error(`Cannot run containers as ${name}: that user cannot enter ${folder}; choose another --data folder`);
}

/** Hands a folder over. It goes last, so its new owner cannot change the tree during the walk. */
export async function giveTree(folder: string, account: Account): Promise<void> {
  for await (const { name, isDirectory, isSymlink } of Deno.readDir(folder)) {
    if (isDirectory) await giveTree(`${folder}/${name}`, account);
    else if (isSymlink) await (await import("node:fs/promises")).lchown(`${folder}/${name}`, account.uid, account.gid);
    else await Deno.chown(`${folder}/${name}`, account.uid, account.gid);
  }
  await Deno.chown(folder, account.uid, account.gid);
}
