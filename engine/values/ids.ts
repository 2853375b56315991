/** Inside the engine an id is an integer, such as 7. Outside it has Hadoop's form: `application_CLUSTER_0007`. */

const padded = (value: number, width: number): string => String(value).padStart(width, "0");

export function formatApplicationId(cluster: number, app: number): string {
  return `application_${cluster}_${padded(app, 4)}`;
}

export function formatAttemptId(cluster: number, app: number, attempt: number): string {
  return `appattempt_${cluster}_${padded(app, 4)}_${padded(attempt, 6)}`;
}

/** Joined, since `JSON.stringify` takes twice as long over a reply with any string that is still in pieces. */
export function formatContainerId(cluster: number, container: { app: number; attempt: number; id: number }): string {
  return ["container", cluster, padded(container.app, 4), padded(container.attempt, 2), padded(container.id, 6)].join(
    "_",
  );
}

export function parseApplicationId(text: string): { cluster: number; app: number } | undefined {
  const match = /^application_(\d{1,15})_(\d{1,15})$/.exec(text);
  return match ? { cluster: Number(match[1]), app: Number(match[2]) } : undefined;
}

export function parseAttemptId(text: string): { cluster: number; app: number; attempt: number } | undefined {
  const match = /^appattempt_(\d{1,15})_(\d{1,15})_(\d{1,9})$/.exec(text);
  return match ? { cluster: Number(match[1]), app: Number(match[2]), attempt: Number(match[3]) } : undefined;
}

export function parseContainerId(
  text: string,
): { cluster: number; app: number; attempt: number; id: number } | undefined {
  const match = /^container_(\d{1,15})_(\d{1,15})_(\d{1,9})_(\d{1,15})$/.exec(text);
  if (!match) return undefined;
  return { cluster: Number(match[1]), app: Number(match[2]), attempt: Number(match[3]), id: Number(match[4]) };
}
