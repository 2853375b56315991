/** On every reply, with the server's version, so that a client can tell the server's replies from a proxy's. */
export const VERSION_HEADER = "heddle-version";
