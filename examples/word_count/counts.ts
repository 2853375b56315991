/** Words and their counts. As in Hadoop's example, a word is whatever stands between white space. */

export type Counts = Map<string, number>;

export function add(counts: Counts, word: string, count: number): void {
  counts.set(word, (counts.get(word) ?? 0) + count);
}

/** The reducer that a word belongs to. Every map must agree on it. */
export function partitionOf(word: string, reduces: number): number {
  let hash = 0;
  for (let at = 0; at < word.length; at++) hash = (Math.imul(hash, 31) + word.charCodeAt(at)) >>> 0;
  return hash % reduces;
}

/** One line for each word, in order: the word, a tab and its count. */
export function formatCounts(counts: Counts): string {
  return [...counts.keys()].sort().map((word) => `${word}\t${counts.get(word)}\n`).join("");
}

export function addFormatted(counts: Counts, bytes: Uint8Array): void {
  for (const line of new TextDecoder().decode(bytes).split("\n").slice(0, -1)) {
    const [word, count] = line.split("\t");
    add(counts, word, Number(count));
  }
}
