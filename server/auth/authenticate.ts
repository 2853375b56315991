import { allows } from "../../engine/config/model/acl.ts";
import type { Core } from "../../engine/core/core.ts";
import { formatAttemptId, formatContainerId } from "../../engine/values/ids.ts";
import { idOfHash, isSignedBy, type SignedToken } from "../../protocol/container_token.ts";
import { Failure } from "../http/failure.ts";
import type { Services } from "../services.ts";
import type { Caller } from "./caller.ts";
import type { Credential } from "./credential.ts";
import { isCurrent, type TokenRecord, tokens } from "./tokens.ts";

export const NO_ADMIN_TOKEN = "Cannot let anyone in: set HEDDLE_ADMIN_TOKEN to a long random secret, and start again";

/** Says who shows a credential. Hashes are compared, so the time that this takes tells nothing about a secret. */
export function authenticate(core: Core, credential: Credential, services: Services): Caller {
  if (services.adminHash === undefined && services.auth === "token") throw unauthenticated(NO_ADMIN_TOKEN);
  if (credential.type === "none") {
    throw unauthenticated('Cannot answer without a token: send "Authorization: Bearer TOKEN", or set HEDDLE_TOKEN');
  }
  if (credential.type === "name") return trustedCaller(core, credential.user);
  const caller = credential.type === "signed"
    ? signedCaller(core, credential.token, services)
    : secretCaller(core, credential.hash, services);
  if (!caller) throw unauthenticated("Cannot accept the token: it is unknown, revoked or expired");
  return caller;
}

const unauthenticated = (message: string): Failure => new Failure("unauthenticated", message);

function trustedCaller({ state: { config } }: Core, user: string): Caller {
  const admin = !config.aclEnabled || allows(config.adminAcl, user, [user]);
  return { kind: admin ? "admin" : "user", name: user, groups: [user] };
}

function secretCaller(core: Core, hash: string, services: Services): Caller | undefined {
  const tokenId = idOfHash(hash);
  if (hash === services.adminHash) return { kind: "admin", name: "admin", groups: ["admin"], tokenId };
  const record = tokens(core).get(tokenId);
  if (record?.hash !== hash || record.code || !isCurrent(core, record, services)) return undefined;
  const { kind, app, attempt, serial } = record;
  const name = nameOf(core, record);
  return { kind, name, groups: record.groups ?? (record.user ? [name] : []), tokenId, app, attempt, serial };
}

function nameOf(core: Core, record: TokenRecord): string {
  if (record.kind === "attempt") return formatAttemptId(core.state.clusterId, record.app!, record.attempt!);
  return record.user ?? record.container ?? record.node ?? record.kind;
}

function signedCaller(core: Core, token: SignedToken, services: Services): Caller | undefined {
  const signer = tokens(core).get(token.nodeTokenId);
  const container = core.state.containers.get(token.serial);
  if (!signer?.publicKey || !container?.live || container.record.node !== signer.node) return undefined;
  if (!isCurrent(core, signer, services) || !hasGoodSignature(token, signer.publicKey)) return undefined;
  const { clusterId } = core.state;
  const { app, attempt, id: serial } = container.record;
  return container.ask.record.master
    ? { kind: "attempt", name: formatAttemptId(clusterId, app, attempt), groups: [], app, attempt, serial }
    : { kind: "container", name: formatContainerId(clusterId, container.record), groups: [], app, serial };
}

const SIGNATURES_REMEMBERED = 20_000;
const goodSignatures = new Set<string>();

function hasGoodSignature(token: SignedToken, publicKey: string): boolean {
  const key = `${publicKey} ${token.serial} ${token.signature}`;
  if (goodSignatures.has(key)) return true;
  if (!isSignedBy(token, publicKey)) return false;
  if (goodSignatures.size >= SIGNATURES_REMEMBERED) goodSignatures.clear();
  goodSignatures.add(key);
  return true;
}
