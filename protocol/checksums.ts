/** A file's checksum is made of its parts', so that each part is checked as it arrives, by whichever instance. */

export async function partChecksum(bytes: Uint8Array): Promise<string> {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes as Uint8Array<ArrayBuffer>));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function fileChecksum(partChecksums: readonly string[]): Promise<string> {
  return partChecksum(new TextEncoder().encode(partChecksums.join("")));
}
