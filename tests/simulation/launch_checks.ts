/** Holds what really runs on the machines against the ledger. */
import { RULES } from "./world.ts";

export function checkStart({ world, ledger, started }, process): void {
  const { serial, machine } = process;
  const container = ledger.containers.get(serial);
  world.check(
    container?.node === machine.name,
    RULES.committed,
    () => `${machine.name} runs ${serial} without a grant`,
  );
  world.check(
    !started.some((each) => each.serial === serial),
    RULES.launchedOnce,
    () => `container ${serial} ran again`,
  );
  if (ledger.applications.get(container?.app)?.kind !== "masterless") return;
  const { gang } = ledger.asks.get(container.ask);
  for (const earlier of started) {
    const other = ledger.containers.get(earlier.serial);
    if (gang || other.ask !== container.ask || other.index !== container.index) continue;
    // On a machine that is cut off, the older container may be the one that starts later.
    const [old, oldProcess] = other.id < serial ? [other, earlier] : [container, process];
    const excused = (oldProcess.endedBy === "itself" && oldProcess.exitCode !== 0) || oldProcess.endedBy === "fault" ||
      oldProcess.evicted || ledger.abandoned.has(old.id) || (old.stop ?? old.end)?.cause === "preempted";
    world.check(excused, RULES.launchedOnce, () => `the task of container ${old.id} ran again without cause`);
  }
}

/** An application without a master has succeeded only if each of its tasks has. */
export function checkSuccess({ world, ledger, started }, app: number): void {
  const succeeded = started.filter((each) => each.exitCode === 0).map((each) => ledger.containers.get(each.serial));
  for (const ask of ledger.asks.values()) {
    for (let index = 0; ask.app === app && index < ask.count; index++) {
      const ran = succeeded.some((container) => container.ask === ask.id && container.index === index);
      world.check(ran, RULES.kept, () => `application ${app} succeeded without task ${index}`);
    }
  }
}
