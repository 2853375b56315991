/** A link may carry a code that works once; the browser trades it for a token, which no URL ever holds. */
import type { Core } from "../../../engine/core/core.ts";
import { hashOfToken, idOfHash } from "../../../protocol/container_token.ts";
import { recordAudit } from "../../auth/audit.ts";
import {
  forgetEndedTokens,
  isCurrent,
  randomText,
  revokeToken,
  storeToken,
  tokens,
  TRUSTED_NAME,
} from "../../auth/tokens.ts";
import { Failure } from "../../http/failure.ts";
import { DONE, type NativeHandlers } from "./handler.ts";

const CODE_LIFETIME_MS = 10 * 60_000;
const BROWSER_LIFETIME_MS = 7 * 86_400_000;
/** Codes and browsers of one token; the oldest make room. */
const MOST_SIGN_INS = 20;

function makeRoom(core: Core, parent: string): void {
  const signIns = [...tokens(core).values()].filter((record) => record.parent === parent);
  for (const record of signIns.sort((a, b) => b.createdAt - a.createdAt).slice(MOST_SIGN_INS - 1)) {
    revokeToken(core, record);
  }
}

export const signInHandlers: Pick<NativeHandlers, "createSignInCode" | "signIn" | "signOut"> = {
  createSignInCode(call) {
    const code = randomText(call.services);
    return call.write((core, caller) => {
      const { kind, name, groups, tokenId: parent = TRUSTED_NAME } = caller;
      const own = tokens(core).get(parent);
      if (own?.parent) throw new Failure("forbidden", "Cannot make a sign-in code with a browser's token");
      forgetEndedTokens(core, call.services);
      makeRoom(core, parent);
      const expiresAt = Math.min(call.services.clock.wallMs() + CODE_LIFETIME_MS, own?.expiresAt ?? Infinity);
      storeToken(core, code, { kind, user: name, groups, note: "", createdBy: name, expiresAt, parent, code: true });
      return { code };
    });
  },

  signIn(call, { body: { code } }) {
    const hash = hashOfToken(code);
    const token = `heddle_browser_${randomText(call.services)}`;
    return call.write((core) => {
      const record = tokens(core).get(idOfHash(hash));
      if (record?.hash !== hash || !record.code || !isCurrent(core, record, call.services)) {
        throw new Failure("unauthenticated", "Cannot sign in: the code has been used, or is older than ten minutes");
      }
      revokeToken(core, record);
      const { kind, user, groups = [], createdBy, parent } = record;
      const parentExpiresAt = tokens(core).get(parent!)?.expiresAt ?? Infinity;
      const expiresAt = Math.min(call.services.clock.wallMs() + BROWSER_LIFETIME_MS, parentExpiresAt);
      const { id } = storeToken(core, token, { kind, user, groups, note: "browser", createdBy, expiresAt, parent });
      recordAudit(core, { kind, name: createdBy, groups, tokenId: parent }, "token.sign-in", id);
      return { token };
    });
  },

  signOut: (call) =>
    call.write((core, { tokenId }) => {
      const record = tokens(core).get(tokenId ?? "");
      if (record?.parent) revokeToken(core, record);
      return DONE;
    }),
};
