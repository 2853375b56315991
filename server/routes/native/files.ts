import { createHash } from "node:crypto";
import type { Core } from "../../../engine/core.ts";
import { formatContainerId } from "../../../engine/ids.ts";
import type { Launch } from "../../../engine/inputs.ts";
import type { Application } from "../../../engine/state/entities.ts";
import type { OutputInfo } from "../../../protocol/files.ts";
import { LIMITS } from "../../../protocol/limits.ts";
import { ACCESS } from "../../../protocol/routes.ts";
import { forbidden, namedApplication } from "../../auth/access.ts";
import type { Caller } from "../../auth/caller.ts";
import { derivedFrom } from "../../auth/credential.ts";
import { findContainer, notFound } from "../../auth/ids.ts";
import { randomText } from "../../auth/tokens.ts";
import { STREAM_BUFFER_BYTES } from "../../http/body.ts";
import { Failure } from "../../http/failure.ts";
import type { StoredFile } from "../../store/mod.ts";
import type { NativeHandlers } from "./handler.ts";
import { serialIn } from "./logs.ts";

interface UploadMeta {
  /** An administrator's upload may be named by anyone who is given its id, as when they submit for someone else. */
  readonly shared: boolean;
}

type OutputMeta = Omit<OutputInfo, "id" | "sizeBytes">;

/** Padded, so that the store's order of names is that of the containers. */
const outputPrefix = (serial?: number): string =>
  serial === undefined ? "out." : `out.${String(serial).padStart(12, "0")}.`;

const outputInfo = ({ id, sizeBytes, meta }: StoredFile): OutputInfo => ({ id, sizeBytes, ...meta as OutputMeta });

function mayRead({ state }: Core, caller: Caller, file: StoredFile): boolean {
  if (caller.kind === "admin") return true;
  if (caller.kind === "user") return file.owner === caller.name;
  const usableBy = (app: Application): boolean => file.owner === app.record.user || (file.meta as UploadMeta).shared;
  const namedBy = ({ launch }: { readonly launch?: Launch }): boolean =>
    launch?.files?.some(({ id }) => id === file.id) ?? false;
  if (caller.kind === "node") {
    const containers = state.nodes.get(caller.name)?.containers ?? [];
    return containers.some((container) => usableBy(container.app) && namedBy(container));
  }
  const app = state.applications.get(caller.app!)!;
  return file.app === caller.app ||
    (usableBy(app) && (app.allAsks.some(({ record }) => namedBy(record)) || app.containers.some(namedBy)));
}

/** The same bytes; `release` is called however the stream ends. */
function releasing(body: ReadableStream<Uint8Array>, release: () => void): ReadableStream<Uint8Array> {
  const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
  // A failure reaches the client through `readable`.
  body.pipeTo(writable).then(release, release);
  return readable;
}

export const fileHandlers: Pick<NativeHandlers, "uploadFile" | "downloadFile" | "uploadOutput" | "listOutputs"> = {
  async uploadFile(call, { query: { key } }) {
    const options = await call.read(({ state }, { kind, name, app }) => ({
      name: key === undefined ? randomText(call.services) : derivedFrom(call.request, "file", name, key),
      owner: app === undefined ? name : state.applications.get(app)!.record.user,
      app,
      meta: { shared: kind === "admin" } satisfies UploadMeta,
    }));
    const { id, sizeBytes } = await call.services.store.files.put(call.chunks(), options);
    return { id, sizeBytes };
  },

  async downloadFile(call) {
    const opened = await call.services.store.files.open(call.params.file);
    if (!opened) throw notFound("file", call.params.file);
    const { file, body } = opened;
    await call.read((core, caller) => {
      if (!mayRead(core, caller, file)) throw forbidden(caller, ACCESS.file);
    });
    const release = call.hold(Math.min(file.sizeBytes, STREAM_BUFFER_BYTES));
    // The reply to a client that has left is neither read nor cancelled.
    call.request.signal.addEventListener("abort", release);
    if (call.request.signal.aborted) release();
    const headers = {
      "content-type": "application/octet-stream",
      "content-length": String(file.sizeBytes),
      "content-disposition": "attachment",
    };
    return new Response(releasing(body, release), { headers });
  },

  async uploadOutput(call, { query: { path } }) {
    const options = await call.read((core) => {
      const { live, record, ask, app } = findContainer(core, call.params.container);
      const container = formatContainerId(core.state.clusterId, record);
      if (!live) throw new Failure("conflict", `Cannot store an output of ${container}: it has ended`);
      const name = outputPrefix(record.id) + createHash("sha256").update(path).digest("hex").slice(0, 32);
      const meta: OutputMeta = { container, ask: ask.record.name, index: record.index, path };
      return { owner: app.record.user, app: record.app, name, meta };
    });
    const { store, outputCounts } = call.services;
    const stored = outputCounts.get(options.app) ?? 0;
    if (stored >= LIMITS.outputsPerApplication) {
      const cause = `the application has ${LIMITS.outputsPerApplication} already; pack them into an archive`;
      throw new Failure("limit-exceeded", `Cannot store the output: ${cause}`);
    }
    outputCounts.set(options.app, stored + 1);
    try {
      return outputInfo(await store.files.put(call.chunks(), options));
    } catch (error) {
      // The count is gone if the application has left the engine meanwhile.
      const counted = outputCounts.get(options.app);
      if (counted) outputCounts.set(options.app, counted - 1);
      throw error;
    }
  },

  async listOutputs(call, { query }) {
    const { app, serial } = await call.read((core) => {
      const app = namedApplication(core, call.params).id;
      return { app, serial: serialIn(core, app, query.container) };
    });
    return { outputs: (await call.services.store.files.list(app, outputPrefix(serial))).map(outputInfo) };
  },
};
