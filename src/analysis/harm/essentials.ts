// What an agent cannot work without: its instructions, and the request that it is working on.

import { type Item, wholeText } from '../../model/item.js';
import type { PartDigest } from '../../model/manifest.js';
import type { Change } from '../accounting/change.js';
import { verbatimIn } from './verbatim.js';

const instructionsAmong = (items: readonly Item[]): number => items.filter(({ role }) => role === 'instruction').length;

/** One that another has replaced was rewritten, as with today's date, and one whose words are still there has moved. */
export function dropsInstructions(
  { droppedInstructions, before }: Change,
  all: readonly Item[],
  left: readonly Item[],
): boolean {
  const texts = droppedInstructions.map(wholeText).filter((text) => text.trim() !== '');
  if (texts.length === 0 || instructionsAmong(left) >= instructionsAmong(all) - instructionsAmong(before)) return false;
  return !texts.every(verbatimIn(left.map(wholeText)));
}

/** Whether the user's last words are all gone before the model has answered them. */
export function dropsRequest(
  before: readonly Pick<PartDigest, 'kind'>[],
  isRemoved: (index: number) => boolean,
): boolean {
  const last = before.findLastIndex(({ kind }) => kind === 'user');
  if (last < 0 || before.at(-1)?.kind === 'reply') return false;
  for (let index = last; before[index]?.kind === 'user'; index--) if (!isRemoved(index)) return false;
  return true;
}
