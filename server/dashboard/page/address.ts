/** What is shown lives in the URL's fragment, as `#/section/id?query`, so that every view has a link. */
import { Cell } from "./cell.ts";

export type Query = Readonly<Record<string, string | undefined>>;

export interface Address {
  readonly section: string;
  readonly id?: string;
  readonly query: Query;
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function read(): Address {
  const [, section, id, search] = /^(?:#\/([^/?]*)\/?([^?]*)\??(.*))?/.exec(location.hash)!;
  const query = Object.fromEntries(new URLSearchParams(search));
  return { section: section || "queues", id: id ? decoded(id) : undefined, query };
}

export const address = new Cell<Address>(read());
addEventListener("hashchange", () => address.value = read());

export function linkTo(section: string, id?: string, query: Query = {}): string {
  const search = new URLSearchParams(Object.entries(query).flatMap(([name, value]) => value ? [[name, value]] : []));
  return `#/${section}${id ? `/${encodeURIComponent(id)}` : ""}${search.size > 0 ? `?${search}` : ""}`;
}

/** This view, with part of its query changed. */
export function linkWith(changes: Query): string {
  const { section, id, query } = address.value;
  return linkTo(section, id, { ...query, ...changes });
}

/** Changes the query without adding a step to the browser's history. */
export function setQuery(changes: Query): void {
  history.replaceState(null, "", linkWith(changes));
  address.value = read();
}
