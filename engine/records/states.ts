/** The four state machines: for each state, where each event leads. A state without events is final. */
import type { ApplicationState, AttemptState, ContainerState, NodeState } from "./records.ts";

type Machine<S extends string, E extends string> = Readonly<Record<S, Readonly<Partial<Record<E, S>>>>>;

export type ApplicationEvent =
  | "start"
  | "saved"
  | "accept"
  | "run"
  | "retry"
  | "kill"
  | "conclude"
  | "await-master"
  | "finish"
  | "fail"
  | "killed";

/** A state that Hadoop spends waiting for its store is passed within one step here, since the step is the save. */
export const APPLICATION: Machine<ApplicationState, ApplicationEvent> = {
  NEW: { start: "NEW_SAVING" },
  NEW_SAVING: { saved: "SUBMITTED" },
  SUBMITTED: { accept: "ACCEPTED" },
  ACCEPTED: { run: "RUNNING", retry: "ACCEPTED", kill: "KILLING", conclude: "FINAL_SAVING" },
  RUNNING: { retry: "ACCEPTED", kill: "KILLING", conclude: "FINAL_SAVING" },
  KILLING: { conclude: "FINAL_SAVING" },
  FINAL_SAVING: { "await-master": "FINISHING", finish: "FINISHED", fail: "FAILED", killed: "KILLED" },
  FINISHING: { finish: "FINISHED" },
  FINISHED: {},
  FAILED: {},
  KILLED: {},
};

export type AttemptEvent = "allocate" | "launch" | "register" | "unregister" | "finish" | "fail" | "kill";

export const ATTEMPT: Machine<AttemptState, AttemptEvent> = {
  SCHEDULED: { allocate: "ALLOCATED", fail: "FAILED", kill: "KILLED" },
  // A quick master may register before its node has reported the launch.
  ALLOCATED: { launch: "LAUNCHED", register: "RUNNING", finish: "FINISHED", fail: "FAILED", kill: "KILLED" },
  LAUNCHED: { register: "RUNNING", fail: "FAILED", kill: "KILLED" },
  RUNNING: { register: "RUNNING", unregister: "FINISHING", finish: "FINISHED", fail: "FAILED", kill: "KILLED" },
  FINISHING: { finish: "FINISHED" },
  FINISHED: {},
  FAILED: {},
  KILLED: {},
};

export type ContainerEvent = "acquire" | "start" | "stop" | "exit" | "expire" | "release" | "kill";

const ENDINGS = { exit: "COMPLETED", expire: "EXPIRED", release: "RELEASED", kill: "KILLED" } as const;

export const CONTAINER: Machine<ContainerState, ContainerEvent> = {
  ALLOCATED: { acquire: "ACQUIRED", start: "RUNNING", stop: "STOPPING", ...ENDINGS },
  ACQUIRED: { start: "RUNNING", stop: "STOPPING", ...ENDINGS },
  RUNNING: { stop: "STOPPING", ...ENDINGS },
  STOPPING: ENDINGS,
  COMPLETED: {},
  EXPIRED: {},
  RELEASED: {},
  KILLED: {},
};

export type NodeEvent =
  | "register"
  | "sicken"
  | "recover"
  | "drain"
  | "drained"
  | "recommission"
  | "expire"
  | "reboot"
  | "shut-down";

const DEPARTURES = { drain: "DECOMMISSIONING", expire: "LOST", reboot: "REBOOTED", "shut-down": "SHUTDOWN" } as const;
const RETURNS = { register: "RUNNING", drain: "DECOMMISSIONED" } as const;

export const NODE: Machine<NodeState, NodeEvent> = {
  NEW: { register: "RUNNING" },
  RUNNING: { sicken: "UNHEALTHY", ...DEPARTURES },
  UNHEALTHY: { recover: "RUNNING", ...DEPARTURES },
  DECOMMISSIONING: {
    drained: "DECOMMISSIONED",
    recommission: "RUNNING",
    expire: "DECOMMISSIONED",
    "shut-down": "DECOMMISSIONED",
  },
  DECOMMISSIONED: { recommission: "RUNNING", "shut-down": "SHUTDOWN" },
  LOST: RETURNS,
  REBOOTED: RETURNS,
  SHUTDOWN: RETURNS,
};

/** Commands check what users may get wrong first, so a missing transition is a fault in the engine. */
export function advance<S extends string, E extends string>(machine: Machine<S, E>, state: S, event: E): S {
  const next = machine[state][event];
  if (next === undefined) throw new Error(`Cannot handle the event ${event} in the state ${state}`);
  return next;
}

export const isOver = (state: ApplicationState): boolean =>
  state === "FINISHED" || state === "FAILED" || state === "KILLED";

export const isAttemptOver = (state: AttemptState): boolean =>
  state === "FINISHED" || state === "FAILED" || state === "KILLED";

export const isLive = (state: ContainerState): boolean =>
  state === "RUNNING" || state === "ALLOCATED" || state === "ACQUIRED" || state === "STOPPING";

/** Whether the node's agent is expected to keep reporting. */
export const isPresent = (state: NodeState): boolean =>
  state === "RUNNING" || state === "UNHEALTHY" || state === "DECOMMISSIONING";

export const APPLICATION_STATES = Object.keys(APPLICATION) as readonly ApplicationState[];
export const NODE_STATES = Object.keys(NODE) as readonly NodeState[];
