/** The same as in deno.json, which a packed tarball does not hold. */
export const VERSION = "0.1.0";
