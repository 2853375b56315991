import { parseXml as parseDocument, XmlElement as ParsedElement, XmlError, XmlText } from "@rgrove/parse-xml";
import { Refusal } from "../../values/errors.ts";
import { LIMITS } from "../model/limits.ts";

/** An element without comments and processing instructions. */
export interface XmlElement {
  readonly name: string;
  readonly attributes: ReadonlyMap<string, string>;
  readonly children: readonly XmlElement[];
  /** Its own text, without that of its children, and not trimmed. */
  readonly text: string;
  /** Where it starts, from 1. */
  readonly line: number;
}

/** A document that is not well formed, or is past a limit. */
export class BadXml extends Refusal {
  readonly line: number;

  constructor(cause: string, line: number) {
    super("invalid-request", `Cannot read the XML: ${cause} (line ${line}).`);
    this.line = line;
  }
}

const NO_ATTRIBUTES: ReadonlyMap<string, string> = new Map();
const TOO_DEEP = `elements are nested more than ${LIMITS.documentDepth} deep`;

function count(text: string, character: string): number {
  let found = 0;
  for (let at = text.indexOf(character); at >= 0; at = text.indexOf(character, at + 1)) found++;
  return found;
}

function simplify(root: ParsedElement, text: string, firstLine: number): XmlElement {
  // Elements are visited in the order of the text, so one walk over its line breaks serves them all.
  let line = firstLine;
  let nextBreak = text.indexOf("\n");
  const visit = (element: ParsedElement, depth: number): XmlElement => {
    while (nextBreak >= 0 && nextBreak < element.start) {
      line++;
      nextBreak = text.indexOf("\n", nextBreak + 1);
    }
    if (depth > LIMITS.documentDepth) throw new BadXml(TOO_DEEP, line);
    const children: XmlElement[] = [];
    const attributes = Object.entries(element.attributes);
    const plain = {
      name: element.name,
      attributes: attributes.length > 0 ? new Map(attributes) : NO_ATTRIBUTES,
      children,
      text: "",
      line,
    };
    for (const child of element.children) {
      if (child instanceof ParsedElement) children.push(visit(child, depth + 1));
      else if (child instanceof XmlText) plain.text += child.text;
    }
    return plain;
  };
  return visit(root, 1);
}

/** Parses a document and returns its root. Entities of a DTD are never expanded. Throws BadXml. */
export function parseXml(document: string): XmlElement {
  if (document.length > LIMITS.documentCharacters) {
    throw new BadXml(`it is longer than ${LIMITS.documentCharacters} characters`, 1);
  }
  if (count(document, "<") > LIMITS.documentTags) throw new BadXml(`it has more than ${LIMITS.documentTags} tags`, 1);
  if (count(document, "=") > LIMITS.documentAttributes) {
    throw new BadXml(`it has more than ${LIMITS.documentAttributes} attributes or = signs`, 1);
  }
  if (document.includes("\0")) throw new BadXml("it has NUL characters, as UTF-16 does; save it as UTF-8", 1);
  const whole = document.replace(/\r\n?/g, "\n");
  // XML allows no space before the declaration, but pasted files often have some.
  const text = whole.trimStart();
  const skippedLines = count(whole.slice(0, whole.length - text.length), "\n");
  try {
    return simplify(parseDocument(text, { includeOffsets: true }).root!, text, skippedLines + 1);
  } catch (error) {
    if (error instanceof RangeError) throw new BadXml(TOO_DEEP, 1);
    if (!(error instanceof XmlError)) throw error;
    const cause = error.message.split(" (line ", 1)[0].slice(0, 200);
    throw new BadXml(cause[0].toLowerCase() + cause.slice(1), error.line + skippedLines);
  }
}
