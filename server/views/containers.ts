import { type AskRecord, type ContainerRecord, formatApplicationId, formatContainerId } from "../../engine/host.ts";
import type { ContainerInfo } from "../../protocol/applications.ts";

/** An outsider gets no words from a task or its agent, which may quote the command or its output. */
export function containerInfo(
  cluster: number,
  record: ContainerRecord,
  ask: AskRecord,
  inside: boolean,
): ContainerInfo {
  const { index, failures, node, state, grantedAt, endedAt, end, report } = record;
  return {
    id: formatContainerId(cluster, record),
    application: formatApplicationId(cluster, record.app),
    ask: ask.name,
    index,
    failures,
    master: ask.master,
    node,
    size: ask.size,
    state,
    grantedAt,
    endedAt,
    end: inside ? end : end && { ...end, diagnostics: "" },
    report: inside ? report : report && { ...report, message: "" },
  };
}
