import type { HostedEngine } from "../../../engine/host.ts";
import type { CreateTokenRequest, TokenKind, TokenScope } from "../../../protocol/tokens.ts";
import { auditEntries, recordAudit } from "../../auth/audit.ts";
import { derivedFrom } from "../../auth/credential.ts";
import { findApplication, findContainer, notFound } from "../../auth/ids.ts";
import {
  forgetEndedTokens,
  isCurrent,
  randomText,
  revokeToken,
  storeToken,
  tokenInfo,
  type TokenRecord,
  TOKENS,
} from "../../auth/tokens.ts";
import { Failure, quoted } from "../../http/failure.ts";
import { DONE, type NativeHandlers, pageOf } from "./handler.ts";

const JOIN_LIFETIME_MS = 86_400_000;

type Field = Exclude<keyof TokenScope, "kind">;

const FIELDS: Readonly<Record<TokenKind, { needs?: Field; takes: readonly Field[] }>> = {
  admin: { takes: ["user", "groups"] },
  user: { needs: "user", takes: ["groups"] },
  viewer: { takes: ["user"] },
  join: { takes: ["node", "label", "attributes"] },
  node: { needs: "node", takes: ["label", "attributes"] },
  attempt: { needs: "application", takes: [] },
  container: { needs: "container", takes: [] },
};

function checkScope({ kind, ...scope }: TokenScope): void {
  const { needs, takes } = FIELDS[kind];
  const refuse = (cause: string): Failure => new Failure("invalid-request", `Cannot make a ${kind} token: ${cause}`);
  if (needs && scope[needs] === undefined) throw refuse(`it needs "${needs}"`);
  const stray = (Object.keys(scope) as Field[]).find((field) => field !== needs && !takes.includes(field));
  if (stray) throw refuse(`it takes no "${stray}"`);
}

function resolveScope(
  engine: HostedEngine,
  scope: CreateTokenRequest,
): Pick<TokenRecord, "app" | "attempt" | "serial"> {
  if (scope.label && !engine.labels.get(scope.label)) {
    throw new Failure("invalid-request", `Cannot find the label ${quoted(scope.label)}: add it first`);
  }
  if (scope.application !== undefined) {
    const { id, attempt } = findApplication(engine, scope.application);
    return { app: id, attempt };
  }
  if (scope.container === undefined) return {};
  const { live, record } = findContainer(engine, scope.container);
  if (!live) throw new Failure("conflict", `Cannot make a token for ${scope.container}: it has ended`);
  return { app: record.app, serial: record.id };
}

function describe({ kind, user, node, application, container }: TokenScope): string {
  return `${kind} ${user ?? node ?? application ?? container ?? ""}`.trim();
}

export const tokenHandlers: Pick<NativeHandlers, "identity" | "createToken" | "listTokens" | "revokeToken" | "audit"> =
  {
    identity: (call) => call.read((_, { kind, name, groups }) => ({ kind, name, groups, auth: call.services.auth })),

    createToken(call, { body: { note = "", lifetimeMs, key, ...scope } }) {
      checkScope(scope);
      const freshSalt = randomText(call.services);
      const request = key && derivedFrom(call.request, "token", key, scope, note, lifetimeMs);
      const secret = (salt: string): string =>
        `heddle_${scope.kind}_${key ? derivedFrom(call.request, key, salt) : salt}`;
      const lastsMs = lifetimeMs ?? (scope.kind === "join" ? JOIN_LIFETIME_MS : undefined);
      const expiry = lastsMs === undefined ? {} : { expiresAt: call.services.clock.wallMs() + lastsMs };
      return call.write((engine, caller) => {
        forgetEndedTokens(engine, call.services);
        const earlier = request && [...engine.table(TOKENS).values()].find(({ origin }) => origin?.request === request);
        if (earlier) return { ...tokenInfo(earlier), token: secret(earlier.origin!.salt) };
        const fields = { ...scope, ...resolveScope(engine, scope), ...expiry, note, createdBy: caller.name };
        const token = secret(freshSalt);
        const record = storeToken(
          engine,
          token,
          request ? { ...fields, origin: { request, salt: freshSalt } } : fields,
        );
        recordAudit(engine, caller, "token.create", record.id, describe(record));
        return { ...tokenInfo(record), token };
      });
    },

    listTokens: (call) =>
      call.read((engine) => ({
        tokens: [...engine.table(TOKENS).values()].filter((record) =>
          !record.code && isCurrent(engine, record, call.services)
        )
          .sort((a, b) => a.createdAt - b.createdAt || (a.id < b.id ? -1 : 1)).map(tokenInfo),
      })),

    revokeToken: (call) =>
      call.write((engine, caller) => {
        const record = engine.table(TOKENS).get(call.params.token);
        // Someone may have pasted the secret where the id belongs.
        if (!record) throw notFound("token with the id", call.params.token.slice(0, 16));
        revokeToken(engine, record);
        recordAudit(engine, caller, "token.revoke", record.id, describe(record));
        return DONE;
      }),

    async audit(call, { query: { cursor, limit } }) {
      const entries = (await call.read(auditEntries)).filter(({ id }) => id < Number(cursor ?? Infinity));
      const { items, next } = pageOf(entries, ({ id }) => id, limit);
      return { entries: items, next };
    },
  };
