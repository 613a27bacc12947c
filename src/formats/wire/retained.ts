// `compact` returns what it retains in front of its item, and the model reads that. It reads nothing in front of an
// item that was made inside a reply. The two items look alike, so it helps to have seen one made.

import { fieldsOf, stringOf } from '../../base/values.js';

const MAX_REMEMBERED = 10_000;
/** By the id of a compaction item: a letter for each entry that came in front of it. */
const outlines = new Map<unknown, string>();
/** After a `compaction_trigger`, an app may send the user's messages again in front of the item, and none of the model's. */
const USERS_OWN = '*';

/** The initial of a message's role, or a dash for any other item. */
const letterOf = (entry: unknown): string => stringOf(fieldsOf(entry).role)?.[0] ?? '-';

/** `output` is the whole context that a compaction left, unless it `isLeftToApp` what to keep beside it. */
export function noteCompacted(output: readonly unknown[], isLeftToApp = false): void {
  const position = output.findLastIndex((entry) => fieldsOf(entry).type === 'compaction');
  const id = stringOf(fieldsOf(output[position]).id);
  if (id) outlines.set(id, isLeftToApp ? USERS_OWN : output.slice(0, position).map(letterOf).join(''));
  if (outlines.size > MAX_REMEMBERED) outlines.delete(outlines.keys().next().value);
}

/** How many of the entries in front of the compaction item at `position` were returned with it. */
export function retainedBefore(input: readonly unknown[], position: number): number {
  const outline = outlines.get(fieldsOf(input[position]).id);
  if (outline === undefined) return handedBackBefore(input, position);
  if (outline === USERS_OWN)
    return input.slice(0, position).every((entry) => 'usd'.includes(letterOf(entry))) ? position : 0;
  let count = 0;
  while (count < position && letterOf(input[position - count - 1]) === outline.at(-count - 1)) count++;
  return count;
}

/**
 * The server gives an id and a status to each user message that it hands back, where an app may give ids of its own.
 * Tool items count only behind such a message, since those of an ordinary reply have both too.
 */
function handedBackBefore(input: readonly unknown[], position: number): number {
  let start = position;
  for (let index = position - 1; index >= 0; index--) {
    const { type, role, id, status } = fieldsOf(input[index]);
    if (role === 'user' && id && status) start = index;
    else if (role || !id || type === 'compaction') break;
  }
  return position - start;
}
