import { type Command, group, reportCommand, type ReportOptions } from "../command.ts";
import { connect } from "../connection.ts";
import { report } from "../output.ts";
import { tableOr } from "../table.ts";
import { formatSize } from "../text.ts";

const kindOf = (exclusive: boolean): string => exclusive ? "exclusive" : "shared";

function listCommand(): Command {
  return reportCommand("list", "List the labels.", ["heddle labels list --json"])
    .action(async (options: ReportOptions) => {
      const labels = await (await connect()).labels.list();
      const rows = labels.map((
        { name, exclusive, nodes, total },
      ) => [name, kindOf(exclusive), nodes, formatSize(total)]);
      await report(options, labels, () => tableOr("No labels.", ["LABEL", "KIND", "NODES", "TOTAL"], rows));
    });
}

function addCommand(): Command {
  return reportCommand("add <label>", "Add a label. Queues get access to it, and capacity, in the configuration.", [
    "heddle labels add gpu",
    "heddle labels add ssd --shared",
  ])
    .option("--shared", "lend its idle nodes to asks without a label")
    .action(async (name: string, options: ReportOptions & { shared?: boolean }) => {
      const label = { name, exclusive: !options.shared };
      await (await connect()).labels.add(label);
      await report(options, label, () => `Added the ${kindOf(label.exclusive)} label ${name}.`);
    });
}

function removeCommand(): Command {
  return reportCommand("remove <label>", "Remove a label.", ["heddle labels remove gpu"])
    .action(async (name: string, options: ReportOptions) => {
      await (await connect()).labels.remove(name);
      await report(options, { removed: name }, () => `Removed the label ${name}.`);
    });
}

export function labelsCommand(): Command {
  return group("labels", "List, add and remove node labels.", [
    "heddle labels",
    "heddle labels add gpu && heddle nodes label worker-1 gpu",
  ], [listCommand(), addCommand(), removeCommand()]);
}
