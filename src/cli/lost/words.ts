// What `lost`, `show`, the report and the page all say of the user's statements.

import { withoutInjected } from '../../formats/injected.js';
import type { PastCompaction } from '../../node/facts/past-compaction.js';
import { formatCount, join } from '../report/format.js';
import { type Statement, TAG_AT_EDGE } from './statements.js';

const FOLDED = [
  ['question', 'question', 'questions'],
  ['chatter', 'short reply', 'short replies'],
  ['pasted', 'pasted passage', 'pasted passages'],
] as const;

const MAX_PROMPT_LENGTH = 60;
const MAX_READ = 15;

export const isFolded = ({ kind }: Statement): boolean => FOLDED.some(([folded]) => folded === kind);

/** For `show` and the page: the dropped ones first. Where there are only a few, none is folded. */
export function forReading<Each extends Statement & { readonly fate: string }>(
  fates: readonly Each[],
  isWhole = false,
): { listed: Each[]; rest: Each[] } {
  const placeOf = (each: Each): number => 2 * Number(isFolded(each)) + Number(each.fate === 'kept');
  const all = fates.toSorted((one, other) => placeOf(one) - placeOf(other));
  const count =
    isWhole || all.length <= MAX_READ ? all.length : Math.min(MAX_READ, all.filter((each) => !isFolded(each)).length);
  return { listed: all.slice(0, count), rest: all.slice(count) };
}

/** `3 more statements, 12 questions, 1 short reply`. */
export function describeRest(rest: readonly Statement[]): string {
  const listed = rest.filter((each) => !isFolded(each)).length;
  const folded = FOLDED.map(([kind, one, many]) => {
    const { length } = rest.filter((each) => each.kind === kind);
    return length > 0 && formatCount(length, one, many);
  });
  return join([listed > 0 && formatCount(listed, 'more statement'), ...folded]);
}

export function clipped(text: string, length: number): string {
  const line = text.replace(/\s+/g, ' ');
  return line.length > length ? `${line.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…` : line;
}

/** Some agents keep the user's messages, so the first may still be in the context. */
export function titleOf([first]: readonly PastCompaction[]): string {
  const kept = first?.context.flatMap(({ type, text }) => (type === 'user_message' && withoutInjected(text)) || []);
  const typed = first?.removed.find((item) => item.typed.length > 0)?.typed[0] ?? kept?.[0] ?? '';
  return join([first?.project, typed && `"${clipped(typed.replace(TAG_AT_EDGE, ''), MAX_PROMPT_LENGTH)}"`], ': ');
}
