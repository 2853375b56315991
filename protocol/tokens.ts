/** Who is calling, and the record of what they did. Fields ending in `At` are wall time in milliseconds since 1970. */

/** What a token may do. */
export type TokenKind = "admin" | "user" | "viewer" | "join" | "node" | "attempt" | "container";

/** What a token speaks for. */
export interface TokenScope {
  /** What it may do. */
  readonly kind: TokenKind;
  /** The user: needed for `user`, and the name in the audit trail for `admin` and `viewer`. */
  readonly user?: string;
  /** The user's groups, primary first. By default, the group of the user's own name. */
  readonly groups?: readonly string[];
  /** The node: needed for `node`. With `join`, the only name that it may enrol. */
  readonly node?: string;
  /** With `join` and `node`: the node's label. */
  readonly label?: string;
  /** With `join` and `node`: attributes that the agent cannot override. */
  readonly attributes?: Readonly<Record<string, string>>;
  /** Needed for `attempt`: the application, whose current attempt it speaks for. */
  readonly application?: string;
  /** Needed for `container`: the container's id. */
  readonly container?: string;
}

/** A token to make. */
export interface CreateTokenRequest extends TokenScope {
  /** What it is for. */
  readonly note?: string;
  /** How long it works. By default a day for `join`, and otherwise until it is revoked. */
  readonly lifetimeMs?: number;
  /** At least 16 random characters. The same request with it again gets the same token. The SDK makes one. */
  readonly key?: string;
}

/** A stored token, without its secret. */
export interface TokenInfo extends TokenScope {
  /** Names it, to revoke it. */
  readonly id: string;
  /** What it is for. */
  readonly note: string;
  /** Who made it. */
  readonly createdBy: string;
  /** When it was made. */
  readonly createdAt: number;
  /** When it stops working. */
  readonly expiresAt?: number;
  /** For a join token that has been spent: the node that it enrolled. */
  readonly enrolled?: string;
}

/** A new token. */
export interface CreatedToken extends TokenInfo {
  /** The secret, which is shown only this once. */
  readonly token: string;
}

/** The stored tokens. Those that agents make for their containers are not stored, and end with the container. */
export interface TokenList {
  /** Oldest first. */
  readonly tokens: readonly TokenInfo[];
}

/** The caller, as the server sees them. */
export interface Identity {
  /** What they may do. */
  readonly kind: TokenKind;
  /** Their user, node, attempt or container. */
  readonly name: string;
  /** A user's groups. */
  readonly groups: readonly string[];
  /** Whether the server wants tokens or trusts `user.name`. */
  readonly auth: "token" | "simple";
}

/** Signs a browser in as the caller. It works once, within ten minutes, and is no token. */
export interface SignInCode {
  /** The dashboard reads it from `/#code=CODE`. */
  readonly code: string;
}

/** A browser's own token. It ends after a week, at sign-out, or with the token that asked for the code. */
export interface SignInResponse {
  /** To send as `Bearer`. */
  readonly token: string;
}

/** One thing that somebody did. */
export interface AuditEntry {
  /** Rises with each entry. */
  readonly id: number;
  /** When. */
  readonly at: number;
  /** Who. */
  readonly actor: string;
  /** The id of the token that they used. */
  readonly token?: string;
  /** Such as `application.kill` or `config.apply`. */
  readonly action: string;
  /** What it was done to. */
  readonly target: string;
  /** Anything more. */
  readonly detail: string;
}

/** The audit trail, newest first. */
export interface AuditPage {
  /** This page. */
  readonly entries: readonly AuditEntry[];
  /** The cursor of the next page; absent on the last. */
  readonly next?: string;
}
