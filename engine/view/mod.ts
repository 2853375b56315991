export type * from "./entities.ts";
export type * from "./queues.ts";
export type * from "./state.ts";
