const SHORTEST_SAFE = 16;

/** The token without the spaces and line ends that pasting adds; undefined if nothing is left. */
export function cleanAdminToken(text: string | undefined): string | undefined {
  const token = text?.trim();
  if (token && !/^[\x20-\x7e]+$/.test(token)) {
    throw new Error("Cannot use the admin token: it must be printable ASCII, to travel in a header");
  }
  return token || undefined;
}

export function adminTokenWarning(token: string): string | undefined {
  if (token.length >= SHORTEST_SAFE) return undefined;
  return `The admin token is short enough to guess: give HEDDLE_ADMIN_TOKEN ${SHORTEST_SAFE} random characters or more`;
}
