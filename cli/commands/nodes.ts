import type { NodeInfo } from "../../protocol/cluster.ts";
import type { Client } from "../../sdk/client.ts";
import { systemClock } from "../../sdk/clock.ts";
import { type Command, group, reportCommand, type ReportOptions } from "../command.ts";
import { connect } from "../connection.ts";
import { UsageError } from "../exit.ts";
import { duration, names, pairs } from "../options.ts";
import { note, report } from "../output.ts";
import { Progress } from "../progress.ts";
import { counted } from "../text.ts";
import { attributesOf, deadlineOf, nodeDetails, nodeState, nodeTable } from "../views/nodes.ts";
import { addNodeCommand } from "./nodes_add.ts";

/** A node's containers come and go without an event that names it, so a drain is followed by asking. */
const DRAIN_POLL_MS = 500;

function stateOf(node: NodeInfo): string {
  return `${node.id} is ${nodeState(node.state)}, with ${counted(node.containers, "container")}. ${deadlineOf(node)}`
    .trimEnd();
}

function listCommand(): Command {
  return reportCommand("list", "List the nodes.", ["heddle nodes list --json"])
    .action(async (options: ReportOptions) => report(options, await (await connect()).nodes.list(), nodeTable));
}

function showCommand(): Command {
  return reportCommand("show <node>", "Show a node and its containers.", ["heddle nodes show worker-1"])
    .action(async (id: string, options: ReportOptions) => {
      const { nodes } = await connect();
      const [node, containers] = [await nodes.get(id), await nodes.containers(id)];
      await report(options, { node, containers }, () => nodeDetails(node, containers));
    });
}

async function untilDrained(client: Client, node: NodeInfo): Promise<NodeInfo> {
  using progress = new Progress();
  while (node.state === "DECOMMISSIONING") {
    progress.show(stateOf(node));
    await systemClock.sleep(DRAIN_POLL_MS);
    node = await client.nodes.get(node.id);
  }
  if (node.state !== "DECOMMISSIONED") throw new Error(`Cannot finish the drain: ${stateOf(node)}`);
  return node;
}

function drainCommand(): Command {
  return reportCommand("drain <node>", "Take a node out of use once its containers have ended.", [
    "heddle nodes drain worker-1 --timeout 10m --wait",
  ])
    .option("--timeout <time>", "stop the containers that still run after this long", duration)
    .option("--wait", "return only when the node is out of use")
    .action(async (id: string, options: ReportOptions & { timeout?: number; wait?: boolean }) => {
      const client = await connect();
      const node = await client.nodes.drain(id, { timeoutMs: options.timeout });
      // The progress line shows only in a terminal.
      if (options.wait && node.drainDeadlineAt !== undefined) note(deadlineOf(node));
      await report(options, options.wait ? await untilDrained(client, node) : node, stateOf);
    });
}

function recommissionCommand(): Command {
  return reportCommand("recommission <node>", "Put a drained node back in use.", ["heddle nodes recommission worker-1"])
    .action(async (id: string, options: ReportOptions) => {
      await report(options, await (await connect()).nodes.recommission(id), stateOf);
    });
}

function removeCommand(): Command {
  return reportCommand("remove <node>", "Forget a node and revoke its token.", ["heddle nodes remove worker-1"])
    .action(async (id: string, options: ReportOptions) => {
      await (await connect()).nodes.remove(id);
      await report(options, { removed: id }, () => `Removed ${id}.`);
    });
}

function labelCommand(): Command {
  return reportCommand("label <node> [label]", "Give a node a label, or take it away.", [
    "heddle nodes label worker-1 gpu",
    "heddle nodes label worker-1 --none",
  ])
    .option("--none", "take the label away")
    .action(async (id: string, label: string | undefined, options: ReportOptions & { none?: boolean }) => {
      if ((label === undefined) !== Boolean(options.none)) throw new UsageError("Give either a label or --none.");
      const node = await (await connect()).nodes.update(id, { label: label ?? "" });
      await report(options, node, () => `${node.id} has ${node.label ? `the label ${node.label}` : "no label"}.`);
    });
}

function attributesCommand(): Command {
  return reportCommand("attributes <node>", "Show or change the facts that placement constraints can test.", [
    "heddle nodes attributes worker-1 disk=ssd zone=b",
    "heddle nodes attributes worker-1 --unset zone",
  ])
    .argument("[name=value...]", "", pairs)
    .option("--unset <names>", "remove these", names)
    .action(async (id: string, set: Record<string, string>, options: ReportOptions & { unset?: string[] }) => {
      const { nodes } = await connect();
      const attributes = { ...Object.fromEntries((options.unset ?? []).map((name) => [name, null])), ...set };
      const node = await (Object.keys(attributes).length > 0 ? nodes.update(id, { attributes }) : nodes.get(id));
      await report(options, node, () => `${node.id} has ${attributesOf(node) || "no attributes"}.`);
    });
}

export function nodesCommand(): Command {
  return group("nodes", "List, add, drain and label the pool's machines.", [
    "heddle nodes",
    "heddle nodes add --url https://pool.example.com",
    "heddle nodes drain worker-1 --wait",
  ], [
    listCommand(),
    showCommand(),
    addNodeCommand(),
    drainCommand(),
    recommissionCommand(),
    removeCommand(),
    labelCommand(),
    attributesCommand(),
  ]);
}
