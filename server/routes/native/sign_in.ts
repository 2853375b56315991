/** A link may carry a code that works once; the browser trades it for a token, which no URL ever holds. */
import type { HostedEngine } from "../../../engine/host.ts";
import { hashOfToken, idOfHash } from "../../../protocol/container_token.ts";
import { recordAudit } from "../../auth/audit.ts";
import {
  forgetEndedTokens,
  isCurrent,
  randomText,
  revokeToken,
  storeToken,
  TOKENS,
  TRUSTED_NAME,
} from "../../auth/tokens.ts";
import { Failure } from "../../http/failure.ts";
import { DONE, type NativeHandlers } from "./handler.ts";

const CODE_LIFETIME_MS = 10 * 60_000;
const BROWSER_LIFETIME_MS = 7 * 86_400_000;
/** Codes and browsers of one token; the oldest make room. */
const MOST_SIGN_INS = 20;

function makeRoom(engine: HostedEngine, parent: string): void {
  const signIns = [...engine.table(TOKENS).values()].filter((record) => record.parent === parent);
  for (const record of signIns.sort((a, b) => b.createdAt - a.createdAt).slice(MOST_SIGN_INS - 1)) {
    revokeToken(engine, record);
  }
}

export const signInHandlers: Pick<NativeHandlers, "createSignInCode" | "signIn" | "signOut"> = {
  createSignInCode(call) {
    const code = randomText(call.services);
    return call.write((engine, caller) => {
      const { kind, name, groups, tokenId: parent = TRUSTED_NAME } = caller;
      const own = engine.table(TOKENS).get(parent);
      if (own?.parent) throw new Failure("forbidden", "Cannot make a sign-in code with a browser's token");
      forgetEndedTokens(engine, call.services);
      makeRoom(engine, parent);
      const expiresAt = Math.min(call.services.clock.wallMs() + CODE_LIFETIME_MS, own?.expiresAt ?? Infinity);
      storeToken(engine, code, { kind, user: name, groups, note: "", createdBy: name, expiresAt, parent, code: true });
      return { code };
    });
  },

  signIn(call, { body: { code } }) {
    const hash = hashOfToken(code);
    const token = `heddle_browser_${randomText(call.services)}`;
    return call.write((engine) => {
      const record = engine.table(TOKENS).get(idOfHash(hash));
      if (record?.hash !== hash || !record.code || !isCurrent(engine, record, call.services)) {
        throw new Failure("unauthenticated", "Cannot sign in: the code has been used, or is older than ten minutes");
      }
      revokeToken(engine, record);
      const { kind, user, groups = [], createdBy, parent } = record;
      const parentExpiresAt = engine.table(TOKENS).get(parent!)?.expiresAt ?? Infinity;
      const expiresAt = Math.min(call.services.clock.wallMs() + BROWSER_LIFETIME_MS, parentExpiresAt);
      const { id } = storeToken(engine, token, { kind, user, groups, note: "browser", createdBy, expiresAt, parent });
      recordAudit(engine, { kind, name: createdBy, groups, tokenId: parent }, "token.sign-in", id);
      return { token };
    });
  },

  signOut: (call) =>
    call.write((engine, { tokenId }) => {
      const record = engine.table(TOKENS).get(tokenId ?? "");
      if (record?.parent) revokeToken(engine, record);
      return DONE;
    }),
};
