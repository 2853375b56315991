import { join } from "node:path";
import type { ConfigInfo } from "../../protocol/config.ts";
import { type Command, command, group, reportCommand, type ReportOptions } from "../command.ts";
import { connect } from "../connection.ts";
import { integer } from "../options.ts";
import { note, print, report, write } from "../output.ts";
import { paragraphs, table } from "../table.ts";
import { formatTime } from "../text.ts";
import { diffText, propertyLine } from "../views/config.ts";
import { applyCommand, placeCommand, planCommand, rollbackCommand } from "./config_change.ts";
import { configCheckCommand } from "./config_check.ts";

async function configText({ version, properties, fairAllocations }: ConfigInfo): Promise<string> {
  const { standingDefaults } = await import("../../engine/config.ts");
  const lines = Object.keys(properties).sort().map((name) => propertyLine(name, properties[name]));
  const defaults = standingDefaults({ properties, fairAllocations }).map((entry) => `# ${propertyLine(...entry)}`);
  return paragraphs(
    [`# Version ${version}`, ...lines].join("\n"),
    defaults.length > 0 && ["# From the pool's defaults:", ...defaults.sort()].join("\n"),
    fairAllocations,
  );
}

function showCommand(): Command {
  return reportCommand("show", "Show the configuration in force, or a kept version.", [
    "heddle config show",
    "heddle config show 3 --json",
  ])
    .argument("[version]", "", integer(1))
    .action(async (version: number | undefined, options: ReportOptions) => {
      await report(options, await (await connect()).config.get({ version }), configText);
    });
}

function historyCommand(): Command {
  return reportCommand("history", "List the kept versions, newest first.", ["heddle config history"])
    .action(async (options: ReportOptions) => {
      const versions = await (await connect()).config.history();
      const rows = versions.map((
        kept,
      ) => [kept.version, formatTime(kept.changedAt), kept.author, kept.changed, kept.note]);
      await report(options, versions, () => table(["VERSION", "TIME", "BY", "CHANGED", "NOTE"], rows));
    });
}

function diffCommand(): Command {
  return reportCommand("diff", "Compare two kept versions.", ["heddle config diff", "heddle config diff 2 5"])
    .argument("[from]", "the one before the version in force, by default", integer(1))
    .argument("[to]", "the version in force, by default", integer(1))
    .action(async (from: number | undefined, to: number | undefined, options: ReportOptions) => {
      await report(options, await (await connect()).config.diff({ from, to }), diffText);
    });
}

function exportCommand(): Command {
  return command("export", "Write the configuration in force, or a kept version, as Hadoop's XML.", [
    "heddle config export > capacity-scheduler.xml",
    "heddle config export 3 --to backups",
  ])
    .argument("[version]", "", integer(1))
    .option("--to <folder>", "save capacity-scheduler.xml.TIMESTAMP there, and any Fair allocation file beside it")
    .action(async (wanted: number | undefined, { to }: { to?: string }) => {
      const { config } = await connect();
      const { version, properties, fairAllocations } = await config.get({ version: wanted });
      const { propertiesToXml } = await import("../../protocol/config_xml.ts");
      const xml = propertiesToXml(properties);
      if (to === undefined) {
        if (fairAllocations !== undefined) note("There is a Fair allocation file too: --to saves both.");
        return Deno.stdout.isTerminal() ? print(xml.trimEnd()) : write(Deno.stdout, xml);
      }
      const { changedAt = Date.now() } = (await config.history()).find((kept) => kept.version === version) ?? {};
      await Deno.mkdir(to, { recursive: true });
      for (const [name, text] of [["capacity-scheduler.xml", xml], ["fair-scheduler.xml", fairAllocations]]) {
        if (text === undefined) continue;
        const path = join(to, `${name}.${changedAt}`);
        await Deno.writeTextFile(path, text);
        print(path);
      }
    });
}

export function configCommand(): Command {
  return group("config", "Check, preview, change and roll back the configuration.", [
    "heddle config check conf/",
    "heddle config plan conf/",
    "heddle config apply conf/ --note 'add the support queue'",
  ], [
    showCommand(),
    configCheckCommand(),
    planCommand(),
    applyCommand(),
    historyCommand(),
    diffCommand(),
    rollbackCommand(),
    exportCommand(),
    placeCommand(),
  ]);
}
