/** What has happened in the pool, and what is happening. */
import { phaseOf } from "../../engine/records/phases.ts";
import type { ResumableEvent } from "../../sdk/events.ts";
import { type Command, reportCommand, type ReportOptions } from "../command.ts";
import { connect } from "../connection.ts";
import { integer } from "../options.ts";
import { print, printJson, report } from "../output.ts";
import { tableOr } from "../table.ts";
import { formatPercent, formatSize, formatTime, plain } from "../text.ts";
import { nodeState } from "../views/nodes.ts";

export function auditCommand(): Command {
  return reportCommand("audit", "Show who changed or killed what, newest first.", ["heddle audit --limit 20"])
    .option("--limit <count>", "the most to list", integer(1), 100)
    .action(async (options: ReportOptions & { limit: number }) => {
      const entries = await (await connect()).audit({ limit: options.limit });
      const rows = entries.map((
        { at, actor, action, target, detail },
      ) => [formatTime(at), actor, action, target, detail]);
      await report(
        options,
        entries,
        () => tableOr("Nothing yet.", ["TIME", "WHO", "ACTION", "TARGET", "DETAIL"], rows),
      );
    });
}

export function preemptionsCommand(): Command {
  return reportCommand("preemptions", "Show who was preempted, for whom, and whether the room was used.", [
    "heddle preemptions --limit 20",
  ])
    .option("--limit <count>", "the most to list, of the newest 1,000", integer(1), 100)
    .action(async (options: ReportOptions & { limit: number }) => {
      const victims = (await (await connect()).preemptions()).slice(0, options.limit);
      const headings = ["TIME", "CONTAINER", "QUEUE", "NODE", "SIZE", "FOR", "IN QUEUE", "ROOM"];
      const rows = victims.map((victim) => [
        formatTime(victim.killedAt),
        victim.container,
        victim.queue,
        victim.node,
        formatSize(victim.size),
        victim.forApplication,
        victim.forQueue,
        victim.outcome,
      ]);
      await report(options, victims, () => tableOr("No preemptions.", headings, rows));
    });
}

function words(event: ResumableEvent): string {
  switch (event.type) {
    case "ready":
      return "following the pool";
    case "reset":
      return "some events were missed";
    case "application": {
      const state = phaseOf(event).toUpperCase();
      const progress = formatPercent(event.progress * 100);
      return `${event.application} ${state} ${progress}, "${event.name}" of ${event.user} in ${event.queue}`;
    }
    case "containers":
      return `${event.application} ${event.granted} granted, ${event.ended} ended`;
    case "node":
      return `${event.node} ${nodeState(event.state)}`;
    case "preemption":
      return `${event.container} for ${event.forApplication}`;
    case "config":
      return `version ${event.version}`;
    default:
      // A newer server may know more types.
      return JSON.stringify(event);
  }
}

export function eventsCommand(): Command {
  return reportCommand("events", "Follow what changes in the pool, one line an event.", [
    "heddle events",
    "heddle events --json",
  ])
    .option("--after <id>", "go on after the event with this id, which --json shows")
    .action(async (options: ReportOptions & { after?: string }) => {
      for await (const event of (await connect()).events({ after: options.after })) {
        if (options.json) printJson(event, { oneLine: true });
        else print(plain(`${formatTime(Date.now())}  ${event.type.padEnd("application".length)}  ${words(event)}`));
      }
    });
}
