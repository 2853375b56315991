import type { FileReference, Launch } from "../engine/mod.ts";
import type { OutputInfo } from "../protocol/files.ts";

/** What describes an output and does not say where it goes. The node reads these from the stored file. */
const DESCRIPTION: Record<Exclude<keyof OutputInfo, keyof FileReference>, undefined> = {
  sizeBytes: undefined,
  checksum: undefined,
  mode: undefined,
  modifiedAt: undefined,
  link: undefined,
  folder: undefined,
  container: undefined,
  ask: undefined,
  index: undefined,
};

/** Lets a launch name outputs as they were listed. Any other unknown field is left for the server to refuse. */
export function plainLaunch(launch: Launch): Launch {
  if (!Array.isArray(launch?.files)) return launch;
  return {
    ...launch,
    files: launch.files.map((file) => "container" in Object(file) ? { ...file, ...DESCRIPTION } : file),
  };
}

export function withPlainLaunch<T extends { readonly launch?: Launch }>(holder: T): T {
  return holder?.launch ? { ...holder, launch: plainLaunch(holder.launch) } : holder;
}
