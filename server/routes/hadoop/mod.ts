/** Hadoop's ResourceManager REST API. Each route admits whom its native counterpart admits. */
import { LIMITS } from "../../../protocol/limits.ts";
import type { Access, Method } from "../../../protocol/routes.ts";
import type { Route } from "../../http/route.ts";
import { getStatistics, listApplications } from "./application_list.ts";
import * as applications from "./applications.ts";
import { getAttempt, getContainer, listAttempts, listContainers } from "./attempts.ts";
import { getInfo, getMetrics, probe } from "./cluster.ts";
import { remoteException } from "./errors.ts";
import * as labels from "./labels.ts";
import { getNode, listNodes } from "./nodes.ts";
import { getScheduler } from "./scheduler.ts";
import { getConfiguration, getVersion, putConfiguration, validateConfiguration } from "./scheduler_conf.ts";
import { newApplication, submit } from "./submission.ts";

function route(method: Method, path: string, access: Access, handle: Route["handle"], bodyBytes?: number): Route {
  return { method, path: `/ws/v1/cluster${path}`, access, handle, bodyBytes, errorResponse: remoteException };
}

const APP = "/apps/:application";
const ATTEMPT = `${APP}/appattempts/:attempt`;

export const hadoopRoutes: readonly Route[] = [
  { method: "GET", path: "/cluster", access: "public", handle: probe, errorResponse: remoteException },
  route("GET", "", "reader", getInfo),
  route("GET", "/info", "reader", getInfo),
  route("GET", "/metrics", "reader", getMetrics),
  route("GET", "/scheduler", "reader", getScheduler),

  route("GET", "/scheduler-conf", "admin", getConfiguration),
  route("PUT", "/scheduler-conf", "admin", putConfiguration, LIMITS.batchBodyBytes),
  route("POST", "/scheduler-conf/validate", "admin", validateConfiguration, LIMITS.batchBodyBytes),
  route("GET", "/scheduler-conf/version", "admin", getVersion),

  route("GET", "/apps", "reader", listApplications),
  route("GET", "/appstatistics", "reader", getStatistics),
  route("POST", "/apps/new-application", "submitter", newApplication),
  route("POST", "/apps", "submitter", submit),
  route("GET", APP, "observer", applications.getApplication),
  route("GET", `${APP}/state`, "observer", applications.getState),
  route("PUT", `${APP}/state`, "manager", applications.putState),
  route("GET", `${APP}/queue`, "observer", applications.getQueue),
  route("PUT", `${APP}/queue`, "manager", applications.putQueue),
  route("GET", `${APP}/priority`, "observer", applications.getPriority),
  route("PUT", `${APP}/priority`, "manager", applications.putPriority),
  route("GET", `${APP}/timeouts`, "observer", applications.getTimeouts),
  route("GET", `${APP}/timeouts/:type`, "observer", applications.getTimeout),
  route("PUT", `${APP}/timeout`, "manager", applications.putTimeout),
  route("GET", `${APP}/appattempts`, "observer", listAttempts),
  route("GET", ATTEMPT, "observer", getAttempt),
  route("GET", `${ATTEMPT}/containers`, "observer", listContainers),
  route("GET", `${ATTEMPT}/containers/:container`, "observer", getContainer),

  route("GET", "/nodes", "reader", listNodes),
  route("GET", "/nodes/:node", "reader", getNode),
  route("GET", "/nodes/:node/get-labels", "reader", labels.getLabelsOfNode),
  route("POST", "/nodes/:node/replace-labels", "admin", labels.replaceLabelsOfNode),
  route("GET", "/get-node-labels", "reader", labels.getLabels),
  route("GET", "/get-node-to-labels", "reader", labels.getNodeToLabels),
  route("GET", "/label-mappings", "reader", labels.getLabelsToNodes),
  route("POST", "/add-node-labels", "admin", labels.addLabels),
  route("POST", "/remove-node-labels", "admin", labels.removeLabels),
  route("POST", "/replace-node-to-labels", "admin", labels.replaceNodeToLabels),
];
