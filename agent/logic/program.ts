import { formatAttemptId, parseApplicationId } from "../../engine/values/ids.ts";
import type { LaunchedContainer, LaunchSpec } from "../../protocol/mod.ts";
import type { Program } from "./host.ts";

/** What a container runs. The agent's variables win over the submitter's. */
export function programOf(
  { launch, application, attempt, count, size, hosts }: LaunchSpec,
  { id, index }: LaunchedContainer,
  gpus: readonly string[],
  ofTheNode: Readonly<Record<string, string>>,
): Program {
  const { cluster, app } = parseApplicationId(application)!;
  const variables = {
    ...launch.env,
    ...ofTheNode,
    HEDDLE_APPLICATION_ID: application,
    HEDDLE_ATTEMPT_ID: formatAttemptId(cluster, app, attempt),
    HEDDLE_CONTAINER_ID: id,
    HEDDLE_TASK_INDEX: String(index),
    HEDDLE_TASK_COUNT: String(count),
    HEDDLE_MEMORY_MB: String(size.memoryMb),
    HEDDLE_VCORES: String(size.vcores),
    ...(hosts && { HEDDLE_GANG_RANK: String(index), HEDDLE_GANG_HOSTS: hosts.join(",") }),
    CUDA_VISIBLE_DEVICES: gpus.join(","),
  };
  // Its own token comes another way, and the launch script must not replace it.
  Reflect.deleteProperty(variables, "HEDDLE_TOKEN");
  return { application, command: launch.command, variables, files: launch.files ?? [] };
}
