import { FAIR } from "../properties/scheduler.ts";
import { LIMITS } from "../model/limits.ts";
import type { Settings } from "../properties/settings.ts";
import type { FairRule, Problem } from "../model/types.ts";
import { BadValue, keyword, quote } from "../model/values.ts";
import type { XmlElement } from "../files/xml.ts";

const parseName = keyword([
  "specified",
  "user",
  "primaryGroup",
  "secondaryGroupExistingQueue",
  "nestedUserQueue",
  "default",
  "reject",
]);

const RULE_ATTRIBUTES = ["name", "create", "queue"];

const isRule = ({ name }: XmlElement): boolean => name.toLowerCase() === "rule";
const ruleElements = (parent: XmlElement): XmlElement[] => parent.children.filter(isRule);

/** All of the policy's rules are read, then the last one inside each of them, and none deeper. */
function rulesRead(parent: XmlElement, depth: number): XmlElement[] {
  if (depth === 0) return ruleElements(parent);
  return depth === 1 ? ruleElements(parent).slice(-1) : [];
}

/** Reports what is written under `parent` and is not read. A misspelt `create` would otherwise let queues be made. */
function reportUnread(parent: XmlElement, problems: Problem[], depth = 0): void {
  const warn = ({ line }: XmlElement, message: string): void => {
    problems.push({ severity: "warning", message, line });
  };
  const read = rulesRead(parent, depth);
  for (const child of parent.children.slice(0, LIMITS.placementRules)) {
    if (!read.includes(child)) {
      const why = isRule(child) ? "a rule holds at most one other, which holds none" : "only rules may stand here";
      warn(child, `The element ${quote(child.name)} is ignored: ${why}.`);
      continue;
    }
    const stray = [...child.attributes.keys()].find((name) => !RULE_ATTRIBUTES.includes(name));
    if (stray) warn(child, `The attribute ${quote(stray)} is ignored: a rule takes ${RULE_ATTRIBUTES.join(", ")}.`);
    reportUnread(child, problems, depth + 1);
  }
}

function readRule(element: XmlElement, nested: boolean): FairRule {
  const attribute = (name: string): string | undefined => element.attributes.get(name)?.trim() || undefined;
  const written = parseName(attribute("name") ?? "");
  const name = written === "nestedUserQueue" ? "user" : written;
  const inner = nested ? undefined : ruleElements(element).at(-1);
  const parent = inner && readRule(inner, true);
  if (nested && (written === "reject" || written === "nestedUserQueue")) {
    throw new BadValue(`cannot hold the rule ${written}`);
  }
  if (written === "nestedUserQueue" && !parent) {
    throw new BadValue("needs a rule inside it that picks the parent queue");
  }
  if (parent && (parent.name === name || ["specified", "default", "reject"].includes(name))) {
    throw new BadValue(`cannot hold the rule ${parent.name}`);
  }
  return { name, create: (attribute("create") ?? "true").toLowerCase() === "true", queue: attribute("queue"), parent };
}

/** Whether the rule places or rejects every application, so that no later rule is reached. */
function isFinal({ name, create, parent }: FairRule): boolean {
  if (name === "specified" || name === "secondaryGroupExistingQueue") return false;
  return name === "reject" || (create && (!parent || isFinal(parent)));
}

/** Reads `<queuePlacementPolicy>`. */
export function readFairRules(policy: XmlElement, problems: Problem[]): FairRule[] {
  const refuse = ({ line }: XmlElement, cause: string): void => {
    problems.push({ severity: "error", message: `Cannot use the queuePlacementPolicy: ${cause}.`, line });
  };
  const elements = ruleElements(policy);
  if (elements.length === 0 || elements.length > LIMITS.placementRules) {
    refuse(policy, `it must have from 1 to ${LIMITS.placementRules} rules`);
    return [];
  }
  reportUnread(policy, problems);
  return elements.flatMap((element, index) => {
    const title = `rule ${index + 1}, ${quote(element.attributes.get("name") ?? "")},`;
    try {
      const rule = readRule(element, false);
      const last = index === elements.length - 1;
      if (isFinal(rule) && !last) {
        refuse(
          element,
          `${title} takes every application, so the rules after it can never be reached; move it to the end`,
        );
      } else if (!isFinal(rule) && last) {
        refuse(element, `an application could get past its last ${title} unplaced; end with "default" or "reject"`);
      }
      return [rule];
    } catch (error) {
      if (!(error instanceof BadValue)) throw error;
      refuse(element, `${title} ${error.message}`);
      return [];
    }
  });
}

/** The policy of a file that has none. */
export function defaultFairRules(global: Settings): FairRule[] {
  const create = global.get(FAIR.undeclaredQueues);
  const byUser: FairRule[] = global.get(FAIR.userAsDefaultQueue) ? [{ name: "user", create }] : [];
  return [{ name: "specified", create }, ...byUser, { name: "default", create: true }];
}
