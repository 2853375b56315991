/** Edits between two words, a swap of neighbours counting as one. */
function distance(a: string, b: string): number {
  let older: number[] = [];
  let previous = Array.from({ length: b.length + 1 }, (_, column) => column);
  for (let row = 1; row <= a.length; row++) {
    const current = [row];
    for (let column = 1; column <= b.length; column++) {
      const replaced = previous[column - 1] + (a[row - 1] === b[column - 1] ? 0 : 1);
      const swapped = row > 1 && column > 1 && a[row - 1] === b[column - 2] && a[row - 2] === b[column - 1];
      current.push(
        Math.min(replaced, previous[column] + 1, current[column - 1] + 1, swapped ? older[column - 2] + 1 : Infinity),
      );
    }
    older = previous;
    previous = current;
  }
  return previous[b.length];
}

/** The known word that `word` is most likely a misspelling of. */
export function closest(word: string, known: Iterable<string>, mostEdits: number = 3): string | undefined {
  let best: string | undefined;
  let allowed = Math.min(mostEdits, Math.ceil(word.length / 4));
  for (const candidate of known) {
    if (Math.abs(candidate.length - word.length) > allowed) continue;
    const edits = distance(word.toLowerCase(), candidate.toLowerCase());
    if (edits > allowed) continue;
    best = candidate;
    allowed = edits - 1;
  }
  return best;
}
