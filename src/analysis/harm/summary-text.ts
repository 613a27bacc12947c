// What a summary's own words say of it, where the summariser's call may not have been seen.

import { type Item, wholeText } from '../../model/item.js';

const ACKNOWLEDGEMENT =
  /^[^\p{L}\p{N}]*(?:(?:ok|okay|done|none|n\/a|understood|no content|no response requested)[^\p{L}\p{N}]*)?$/iu;
/** In characters. Two or three words cannot stand for several pages. */
const [MAX_TINY_LENGTH, MIN_LOST_LENGTH] = [16, 8000];

const REFUSAL =
  /^(?:API Error\b|(?:(?:I['’]m |I am )?sorry|I apologi[sz]e)?[,.]? ?(?:but )?I(?: can(?:['’]|no)t| won['’]t|(?:['’]m| am) (?:unable|not able) to) (?:help|assist|comply|summari[sz]e|do that|(?:provide|create|write) (?:a|that|this|the) summary))/i;
/** A longer text may go on to summarise all the same. */
const MAX_REFUSAL_LENGTH = 400;

/** Whether it says next to nothing of what it replaced. */
export function isEmptySummary(summary: string, replaced: readonly Item[]): boolean {
  const text = summary.trim();
  if (ACKNOWLEDGEMENT.test(text)) return true;
  const lostLength = (): number => replaced.reduce((length, item) => length + wholeText(item).length, 0);
  return text.length <= MAX_TINY_LENGTH && lostLength() >= MIN_LOST_LENGTH;
}

/** Whether a refusal, or a provider's error, was stored as the summary. Only English ones are known. */
export const isRefusal = (summary: string): boolean =>
  summary.length <= MAX_REFUSAL_LENGTH && REFUSAL.test(summary.trim());
