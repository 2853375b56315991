/** Files, outputs and logs: they travel outside the change sets. */

/** A stored file. */
export interface FileInfo {
  /** Names the file in a launch or a download. */
  readonly id: string;
  /** Its length. */
  readonly sizeBytes: number;
}

/** What makes an upload safe to repeat. */
export interface UploadQuery {
  /** At least 16 random characters. Of the caller's uploads with this key, the first stays. The SDK makes one. */
  readonly key?: string;
}

/** Where an output belongs. */
export interface OutputQuery {
  /** The file's path in the container's work directory, with `/` between folders. */
  readonly path: string;
}

/** A file that a container left. Its id can be downloaded, or named in a launch of the same application. */
export interface OutputInfo extends FileInfo {
  /** The container's id. A task that ran again has outputs under each of its containers. */
  readonly container: string;
  /** The id of the container's ask. */
  readonly ask: string;
  /** The container's place in the ask, from 0. */
  readonly index: number;
  /** The file's path in the work directory. */
  readonly path: string;
}

/** Which outputs to list. */
export interface OutputListQuery {
  /** Only this container's. */
  readonly container?: string;
}

/** Outputs, oldest container first. A container's are all there once it is seen to have ended. */
export interface OutputList {
  /** The files. */
  readonly outputs: readonly OutputInfo[];
}

/** One of a process's two outputs. */
export type LogStream = "stdout" | "stderr";

/** Which logs to read. */
export interface LogQuery {
  /** The `cursor` of the reply before; without it, from the beginning. */
  readonly cursor?: string;
  /** Only this container's. */
  readonly container?: string;
  /** Only this stream. */
  readonly stream?: LogStream;
  /** The longest wait for more. */
  readonly waitMs?: number;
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
  /** Where it starts in that stream, in bytes. */
  readonly offset: number;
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
}
