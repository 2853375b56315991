import { acknowledge, hearMaster } from "../engine/commands/masters.ts";
import { hearNode } from "../engine/commands/nodes.ts";
import { Core } from "../engine/core/core.ts";
import { ReasonLog } from "../engine/explain/reason_log.ts";
import type { ChangeSet } from "../engine/records/changes.ts";
import { Play, type PlayHost } from "../engine/simulation/play.ts";
import type { Scenario, Simulation } from "../engine/simulation/scenario.ts";

/**
 * Plays a scenario with all that a server asks of the engine and `simulate` does not: the silent expire, so nodes and
 * masters send heartbeats; masters acknowledge their news; reasons are logged; and every change set is taken.
 */
export function playAsServed(scenario: Scenario, onChanges?: (changes: ChangeSet) => void): Simulation {
  const core = new Core();
  const { state } = core;
  const reasons = new ReasonLog(core);
  const takeChanges = (): void => {
    const changes = core.takeChanges();
    onChanges?.(changes);
  };
  const host: PlayHost = {
    core,
    beginSecond(): void {
      for (const { record } of state.nodes.values()) hearNode(state, record.id, record.incarnation, "");
      for (const { record: { id }, attempt } of state.unfinished) {
        const { number, session } = attempt!.record;
        if (session !== undefined) hearMaster(state, id, number, session);
      }
    },
    afterStep: takeChanges,
    endSecond(): void {
      for (const { record: { id }, news } of state.unfinished) {
        if (news.size === 0) continue;
        acknowledge(state, id, Array.from(news, ({ record }) => ({ container: record.id, revision: record.revision })));
      }
      reasons.update();
      takeChanges();
    },
  };
  return new Play(scenario, host).run();
}
