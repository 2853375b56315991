import type { Core } from "../../../engine/core/core.ts";
import { isPresent } from "../../../engine/records/states.ts";
import { hashOfToken, idOfHash } from "../../../protocol/container_token.ts";
import { recordAudit } from "../../auth/audit.ts";
import { derivedFrom } from "../../auth/credential.ts";
import { nodeTokens, randomText, storeToken, type TokenRecord, tokens } from "../../auth/tokens.ts";
import { Failure, quoted } from "../../http/failure.ts";
import type { NativeHandler } from "./handler.ts";

function spendJoinToken(core: Core, join: TokenRecord, node: string): void {
  const cannot = `Cannot enrol ${quoted(node)}`;
  if (join.enrolled !== undefined) {
    throw new Failure("forbidden", `${cannot}: this join token has been used, for ${quoted(join.enrolled)}`);
  }
  if (join.node !== undefined && join.node !== node) {
    throw new Failure("forbidden", `${cannot}: this join token is for ${quoted(join.node)}`);
  }
  const state = core.state.nodes.get(node)?.record.state;
  if (join.node === undefined && (state ? isPresent(state) : nodeTokens(core).get(node))) {
    throw new Failure("conflict", `${cannot}: another node has that name`);
  }
  tokens(core).put(join.id, { ...join, enrolled: node });
}

/** The node's token is derived from the request, so that a repeat gets the same one although only its hash is kept. */
export const enrol: NativeHandler<"enrol"> = (call, { body: { node, key } }) => {
  const freshSalt = randomText(call.services);
  const derive = (salt: string): string => `heddle_node_${derivedFrom(call.request, node, key, salt)}`;
  return call.write((core, caller) => {
    const cluster = core.state.clusterId;
    const current = nodeTokens(core).get(node);
    const repeated = current && derive(current.salt);
    if (repeated && idOfHash(hashOfToken(repeated)) === current.id) return { token: repeated, cluster };

    const join = caller.kind === "join" ? tokens(core).get(caller.tokenId!) : undefined;
    if (join) spendJoinToken(core, join, node);
    const chosen = join && { label: join.label ?? "", attributes: join.attributes ?? {} };
    const token = derive(freshSalt);
    const { id } = storeToken(
      core,
      token,
      { kind: "node", node, ...chosen, note: "", createdBy: caller.name },
      freshSalt,
    );
    recordAudit(core, caller, "node.enrol", node, `token ${id}`);
    return { token, cluster };
  });
};
