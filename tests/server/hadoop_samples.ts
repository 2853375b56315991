import { CAPACITY } from "./scene.ts";

const entry = (key, value) => ({ entry: [{ key, value }] });

/** For each of Hadoop's routes that takes something, a request that succeeds on the scene. */
export function hadoopSamples() {
  const mutation = {
    "update-queue": [{ "queue-name": "root.other", params: entry("maximum-capacity", "60") }],
    "global-updates": entry(`${CAPACITY}.maximum-applications`, "500"),
  };
  const xml = "<sched-conf><add-queue><queue-name>root.new</queue-name>" +
    "<params><entry><key>capacity</key><value>0</value></entry></params></add-queue></sched-conf>";
  const submission = {
    "application-name": "job",
    "application-tags": { tag: ["t"] },
    "queue": "other",
    "priority": 1,
    "max-app-attempts": 2,
    "resource": { memory: 64, vCores: 1 },
    "am-container-spec": { commands: { command: "echo 1><LOG_DIR>/stdout" }, environment: entry("A", "{{HOME}}") },
  };
  const filters = {
    states: "running",
    finalStatus: "UNDEFINED",
    user: "alice",
    queue: "default",
    limit: "5",
    name: "a",
  };
  return {
    "GET /scheduler-conf": { query: { version: "1" } },
    "PUT /scheduler-conf": { body: mutation },
    "POST /scheduler-conf/validate": { body: xml },
    "GET /apps": { query: { ...filters, applicationTypes: "YARN", applicationTags: "t", startedTimeBegin: "0" } },
    "GET /appstatistics": { query: { states: "running", applicationTypes: "YARN" } },
    "POST /apps": { body: submission },
    "PUT /apps/:application/state": { body: { state: "KILLED", diagnostics: "why" } },
    "PUT /apps/:application/queue": { body: { queue: "other" } },
    "PUT /apps/:application/priority": { body: { priority: 2 } },
    "PUT /apps/:application/timeout": {
      body: { timeout: { type: "LIFETIME", expiryTime: "2999-01-01T00:00:00.000+0000" } },
    },
    "GET /nodes": { query: { states: "running" } },
    "GET /label-mappings": { query: { labels: "spare" } },
    "POST /nodes/:node/replace-labels": { query: { labels: "spare" } },
    "POST /add-node-labels": { body: { nodeLabelInfo: [{ name: "gpu", exclusivity: true }] } },
    "POST /remove-node-labels": { query: { labels: "spare" } },
    "POST /replace-node-to-labels": { body: { nodeToLabels: [{ nodeId: "n1", labels: ["spare"] }] } },
  };
}
