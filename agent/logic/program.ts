import { formatAttemptId, parseApplicationId } from "../../engine/values/ids.ts";
import type { LaunchedContainer, LaunchSpec } from "../../protocol/mod.ts";
import { gangVariables, portToListenOn } from "./gang_variables.ts";
import type { Gpu, Program } from "./runtime.ts";

/** What a container runs. Heddle's own variables win over the submitter's, and those over PyTorch's. */
export function programOf(
  spec: LaunchSpec,
  { id, index, run = 0, checkpoint: file }: LaunchedContainer,
  gpus: readonly Gpu[],
  ofTheNode: Readonly<Record<string, string>>,
): Program {
  const { launch, application, user, owner, unixAccount, attempt, count, size, hosts, withOutputs } = spec;
  const { cluster, app } = parseApplicationId(application)!;
  const variables = {
    ...gangVariables(spec, index, gpus.length),
    ...launch.env,
    ...ofTheNode,
    HEDDLE_APPLICATION_ID: application,
    HEDDLE_ATTEMPT_ID: formatAttemptId(cluster, app, attempt),
    HEDDLE_CONTAINER_ID: id,
    HEDDLE_TASK_INDEX: String(index),
    HEDDLE_TASK_RUN: String(run),
    HEDDLE_TASK_COUNT: String(count),
    HEDDLE_MEMORY_MB: String(size.memoryMb),
    HEDDLE_VCORES: String(size.vcores),
    ...(hosts && { HEDDLE_GANG_RANK: String(index), HEDDLE_GANG_HOSTS: hosts.join(",") }),
    CUDA_VISIBLE_DEVICES: gpus.map((gpu) => gpu.id).join(","),
  };
  // Its own token comes another way, and the launch script must not replace it.
  Reflect.deleteProperty(variables, "HEDDLE_TOKEN");
  const { command, files = [], cwd } = launch;
  const checkpoint = file === undefined ? undefined : { path: launch.checkpoint!, file };
  const entry = launch.entriesFile === undefined ? undefined : { file: launch.entriesFile, index };
  const port = portToListenOn(spec, index);
  const inputs = { files, withOutputs, entry, checkpoint };
  const hasResults = Boolean(launch.outputs?.length) || launch.checkpoint !== undefined;
  return { application, user, owner, unixAccount, command, variables, ...inputs, hasResults, cwd, port, size, gpus };
}
