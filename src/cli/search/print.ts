import { plain } from '../../base/terminal-text.js';
import type { ArchiveHit } from '../../model/archive.js';
import { spokenIn } from '../../node/archive/item-text.js';
import { folded, wordsOf } from '../../node/archive/words.js';
import { excerpt } from '../../node/facts/excerpt.js';
import { headingOf } from '../show/words.js';

const MAX_CHARACTERS = 600;

/** Where `text` starts in `whole`, whatever the letter case and white space, or -1. */
function positionOf(text: string, whole: string): number {
  let remaining = folded(whole).indexOf(folded(text));
  if (remaining < 0) return -1;
  let position = 0;
  for (const character of whole) {
    if (remaining <= 0) break;
    remaining -= folded(character).length;
    position += character.length;
  }
  return position;
}

/** The item's text, and of a long one the part around the match. */
function excerptOf(item: unknown, text: string): string {
  const spoken = spokenIn(item);
  // The match may be outside the text, and a quotation of JSON matches the item only as it was written.
  const spellings = [wordsOf(spoken), wordsOf(spoken, false), wordsOf(item), wordsOf(item, false)].map((words) =>
    [...words].join(' ').normalize().replace(/\s+/g, ' ').trim(),
  );
  const whole = spellings.find((spelling) => folded(spelling).includes(folded(text))) ?? spellings.at(-1) ?? '';
  return excerpt(whole, MAX_CHARACTERS, positionOf(text, whole) - MAX_CHARACTERS / 2);
}

/** The hits under their compactions. Those of one compaction come together. */
export function* linesOf(hits: readonly ArchiveHit[], text: string): Iterable<string> {
  for (const [index, hit] of hits.entries()) {
    if (hit.ref !== hits[index - 1]?.ref) yield `${index > 0 ? '\n' : ''}${plain(headingOf(hit))}`;
    yield plain(`  ${hit.fate} ${hit.type}${hit.truncated ? ' (archived in part)' : ''}: ${excerptOf(hit.item, text)}`);
  }
}
