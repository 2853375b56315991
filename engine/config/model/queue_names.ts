import { LIMITS } from "./limits.ts";
import type { QueueConfig } from "./types.ts";

/** Why a queue cannot have this name, as the end of a sentence about it. */
export function nameFault(name: string): string | undefined {
  if (name === "") return "is empty";
  if (name.length > LIMITS.queueNameCharacters) return `is longer than ${LIMITS.queueNameCharacters} characters`;
  if (name.includes(".")) return "has a dot, which divides the levels of a path";
  if (name !== name.trim()) return "starts or ends with a space";
  if (/\p{Cc}/u.test(name)) return "has a line break or another control character";
  return undefined;
}

/** A user's or group's name as a queue name. */
export function asQueueName(name: string): string {
  return name.replaceAll(".", "_dot_");
}

export function parentPath(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf(".")));
}

/** The declared queues from `root` down, parents first, without shadow queues. */
export function visibleQueues(root: QueueConfig, into: QueueConfig[] = []): QueueConfig[] {
  into.push(root);
  for (const child of root.children) if (!child.shadow) visibleQueues(child, into);
  return into;
}
