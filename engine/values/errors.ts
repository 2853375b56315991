/** Why a command was refused. A refused command changes nothing. */
export type RefusalCode =
  | "invalid-request"
  | "invalid-resource-request"
  | "invalid-configuration"
  | "unknown-queue"
  | "queue-stopped"
  | "limit-exceeded"
  | "forbidden"
  | "not-found"
  | "conflict"
  | "fenced";

/** A command that the engine will not carry out. */
export class Refusal extends Error {
  /** The kind of refusal, for programs; the message is for people. */
  readonly code: RefusalCode;

  /** Makes a refusal whose message names the cause. */
  constructor(code: RefusalCode, message: string) {
    super(message);
    this.name = "Refusal";
    this.code = code;
  }
}
