/**
 * An agent signs its containers' tokens with a key that it derives from its own token. The server keeps only the public
 * half, so it stores and computes nothing per container, and a copy of its database forges nothing.
 */
import { Buffer } from "node:buffer";
import { createHash, createPrivateKey, createPublicKey, type KeyObject, sign, verify } from "node:crypto";

const ED25519_PKCS8_HEADER = Buffer.from("302e020100300506032b657004220420", "hex");
const SIGNED_TOKEN = /^heddle_signed_([0-9a-f]{16})_(\d{1,15})_([0-9a-f]{128})$/;

export interface SignedToken {
  readonly nodeTokenId: string;
  readonly serial: number;
  readonly signature: string;
}

export function hashOfToken(token: string): string {
  return createHash("sha256").update(token).digest("hex");
}

export function idOfHash(hash: string): string {
  return hash.slice(0, 16);
}

function signingKey(nodeToken: string): KeyObject {
  const seed = createHash("sha256").update(`container tokens of ${nodeToken}`).digest();
  return createPrivateKey({ key: Buffer.concat([ED25519_PKCS8_HEADER, seed]), format: "der", type: "pkcs8" });
}

/** Makes the token for a container's process. It works while the container lives on this node, and a master's speaks for its attempt. */
export function containerTokens(nodeToken: string): (serial: number) => string {
  const key = signingKey(nodeToken);
  const prefix = `heddle_signed_${idOfHash(hashOfToken(nodeToken))}`;
  return (serial) => `${prefix}_${serial}_${Buffer.from(sign(null, Buffer.from(String(serial)), key)).toString("hex")}`;
}

export function publicKeyOf(nodeToken: string): string {
  return createPublicKey(signingKey(nodeToken)).export({ format: "der", type: "spki" }).toString("base64");
}

export function parseSignedToken(token: string): SignedToken | undefined {
  const match = SIGNED_TOKEN.exec(token);
  return match ? { nodeTokenId: match[1], serial: Number(match[2]), signature: match[3] } : undefined;
}

export function isSignedBy(token: SignedToken, publicKey: string): boolean {
  const key = createPublicKey({ key: Buffer.from(publicKey, "base64"), format: "der", type: "spki" });
  return verify(null, Buffer.from(String(token.serial)), key, Buffer.from(token.signature, "hex"));
}
