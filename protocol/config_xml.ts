import type { ConfigSource } from "../engine/config.ts";
import { escapeXml } from "../engine/values/xml_escape.ts";

/** Properties as a `capacity-scheduler.xml` that Hadoop reads too, sorted by name. */
export function propertiesToXml(properties: ConfigSource["properties"]): string {
  const elements = Object.keys(properties).sort().map((name) => {
    // Hadoop ignores an empty <value>, so the empty string is written as one space, which is read the same way.
    const value = escapeXml(properties[name] || " ");
    return `  <property>\n    <name>${escapeXml(name)}</name>\n    <value>${value}</value>\n  </property>\n`;
  });
  return `<?xml version="1.0" encoding="UTF-8"?>\n<configuration>\n${elements.join("")}</configuration>\n`;
}
