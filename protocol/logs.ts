/** What containers print. */

/** One of a process's two outputs. */
export type LogStream = "stdout" | "stderr";

/** Which of an application's output to read. */
export interface LogSelection {
  /** Only this container's. */
  readonly container?: string;
  /** Only that of the containers with this index: every run of one task. */
  readonly task?: number;
  /** Only this stream. */
  readonly stream?: LogStream;
  /** Begins this many lines before the end of what is selected. */
  readonly tail?: number;
}

/** Which logs to read, and from where. */
export interface LogQuery extends LogSelection {
  /** The `cursor` of the reply before; without it, from the beginning or the `tail`. */
  readonly cursor?: string;
  /** The longest wait for more. */
  readonly waitMs?: number;
  /** True for a reply without base64: the page as a line of JSON, each `data` a length, and then the bytes. */
  readonly raw?: boolean;
}

/** A piece of one container's output. It may end in the middle of a line or a character. */
export interface LogChunk {
  /** The container's id. */
  readonly container: string;
  /** The id of the container's ask. */
  readonly ask: string;
  /** The container's place in the ask, from 0. */
  readonly index: number;
  /** Which output. */
  readonly stream: LogStream;
  /** Where it starts in that stream, in bytes. If that is past the end of the chunk before, bytes are missing. */
  readonly offset: number;
  /** Why bytes before this chunk are missing, unless it is for the limit of a log. */
  readonly gap?: string;
  /** The bytes, in base64. */
  readonly data: string;
}

/** An application's output, in the order that it reached the server, each byte once. */
export interface LogPage {
  /** Possibly none, even when more follows. */
  readonly chunks: readonly LogChunk[];
  /** Continues after these chunks. */
  readonly cursor: string;
  /** True when more is stored already. */
  readonly more: boolean;
  /** True when nothing more will come: the application, or the one container asked for, has ended. */
  readonly complete: boolean;
  /** True once a stream is near its limit, so that its task may be waiting for a follower's hold to move on. */
  readonly nearLimit?: boolean;
  /** Names a part of the log that is damaged, and that this page has passed over. */
  readonly damaged?: string;
}

/** Keeps a log from dropping, at its limit, what a follower has yet to read. It lasts `LIMITS.logHoldMs`. */
export interface LogHoldRequest {
  /** A random text that names the follower. */
  readonly follower: string;
  /** How far the follower has read. Without it, the hold ends. */
  readonly cursor?: string;
}

/** A hold has been stored. */
export interface LogHoldResponse {
  /** True when the application has ended, and no hold is needed any more. */
  readonly complete: boolean;
}
