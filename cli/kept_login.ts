/** The address and token that `heddle login` keeps, in a file that only its owner can read. */
import { ifMissing } from "../agent/archive/paths.ts";
import { stateFolder, writePrivately } from "./state_folder.ts";

export interface Login {
  readonly url: string;
  readonly token: string;
  /** The user has accepted plain HTTP to this address. */
  readonly allowHttp?: boolean;
}

const loginFile = (): string => `${stateFolder()}/login.json`;

/** Whether two spellings name one server: the same scheme, host, port and path. */
export function isSameAddress(a: string, b: string): boolean {
  const plain = (url: string): string => URL.canParse(url) ? new URL(url).href.replace(/\/+$/, "") : url;
  return plain(a) === plain(b);
}

function parse(text: string): Login | undefined {
  try {
    const { url, token, allowHttp } = JSON.parse(text.trim());
    if (typeof url !== "string" || typeof token !== "string") return undefined;
    return { url, token, allowHttp: allowHttp === true || undefined };
  } catch {
    // The parser's message would quote the token.
    return undefined;
  }
}

export async function readLogin(): Promise<Login | undefined> {
  const text = await Deno.readTextFile(loginFile()).catch(ifMissing);
  if (text === undefined) return undefined;
  const login = parse(text);
  if (login) return login;
  throw new Error(`Cannot read ${loginFile()}: it is damaged. Run "heddle login" again, or "heddle logout".`);
}

export async function keepLogin(login: Login): Promise<string> {
  await writePrivately(loginFile(), JSON.stringify(login));
  return loginFile();
}

/** Resolves to whether there was one. */
export async function forgetLogin(): Promise<boolean> {
  return await Deno.remove(loginFile()).then(() => true, ifMissing) ?? false;
}
