import { fairPrefix, isQueueElement } from "./file.ts";
import { parseXml, type XmlElement } from "../files/xml.ts";
import { escapeXml } from "../../values/xml_escape.ts";

function write({ name, attributes, children, text }: XmlElement, indent: string): string {
  const start = name + [...attributes].map(([key, value]) => ` ${key}="${escapeXml(value)}"`).join("");
  if (children.length === 0) return `${indent}<${start}>${escapeXml(text)}</${name}>\n`;
  return `${indent}<${start}>\n${children.map((child) => write(child, `${indent}  `)).join("")}${indent}</${name}>\n`;
}

function element(name: string, text: string, owner?: string): XmlElement {
  return { name, text, attributes: new Map(owner === undefined ? [] : [["name", owner]]), children: [], line: 0 };
}

/** `parent` with `setting` put into the element that `names` lead to, which is made if it is missing. */
function put(parent: XmlElement, kind: "queue" | "user", names: readonly string[], setting: XmlElement): XmlElement {
  if (names.length === 0) {
    return { ...parent, children: [...parent.children.filter(({ name }) => name !== setting.name), setting] };
  }
  const at = parent.children.findLastIndex((child) =>
    (kind === "queue" ? isQueueElement(child) : child.name === kind) &&
    child.attributes.get("name")?.trim() === names[0]
  );
  const changed = put(at < 0 ? element(kind, "", names[0]) : parent.children[at], kind, names.slice(1), setting);
  return { ...parent, children: at < 0 ? [...parent.children, changed] : parent.children.with(at, changed) };
}

/** An allocation file with one setting, such as `allocations/root.a/weight`, changed. Its comments are lost. */
export function withFairSetting(text: string, property: string, value: string): string {
  const slash = property.lastIndexOf("/");
  const owner = property.slice(fairPrefix().length, slash);
  const setting = element(property.slice(slash + 1), value);
  const file = parseXml(text);
  if (owner === "") return write(put(file, "queue", [], setting), "");
  if (owner.startsWith("user:")) return write(put(file, "user", [owner.slice("user:".length)], setting), "");

  // A file may leave out <queue name="root">. Add it, so that every path starts from an element.
  const queues = file.children.filter(isQueueElement);
  const children = queues[0]?.attributes.get("name")?.trim().toLowerCase() === "root" ? queues[0].children : queues;
  const root = { ...element("queue", "", "root"), children };
  const rooted = { ...file, children: [root, ...file.children.filter((child) => !isQueueElement(child))] };
  return write(put(rooted, "queue", owner.split("."), setting), "");
}
