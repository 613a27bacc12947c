// What the summariser's own reply says of a summary. An app stores a heading around whatever came back.

import type { CompactionFacts } from '../../model/observation.js';
import { marksOf, marksWithin } from './phrases.js';

/** A tool call that a model wrote out as text. */
const TOOL_MARKUP = /^<(tool_call|tool_use|function_calls)\b[\s\S]*<\/\1>$/;
const ACKNOWLEDGEMENT = /^\s*(?:\(?(?:ok|okay|done|understood|no content|no response requested)[\s.!)]*)?$/i;

const REFUSAL =
  /^\s*(?:API Error\b|(?:(?:I['’]m |I am )?sorry|I apologi[sz]e)?[,.]? ?(?:but )?I(?: can(?:['’]|no)t| won['’]t|(?:['’]m| am) (?:unable|not able) to) (?:help|assist|comply|summari[sz]e|do that|(?:provide|create|write) (?:a|that|this|the) summary))/i;
/** A longer text may go on to summarise all the same. */
const MAX_REFUSAL_LENGTH = 400;

export const isNoSummary = (reply: string): boolean => ACKNOWLEDGEMENT.test(reply) || TOOL_MARKUP.test(reply);

/** Whether it is a refusal or a provider's error. Only English ones are known. */
export const isRefusal = (reply: string): boolean => reply.length <= MAX_REFUSAL_LENGTH && REFUSAL.test(reply);

/** Whether it ended without a word of summary, in its text or in the arguments of a tool. */
export function wroteNothing(
  { summarizerEnding, summarizerReplies = [], summarizerToolInput = '' }: CompactionFacts,
  stored: string,
): boolean {
  if (summarizerEnding === undefined || summarizerEnding === 'filtered' || summarizerReplies.length === 0) return false;
  if (!summarizerReplies.every(isNoSummary)) return false;
  // Its values, which an app lays out as it likes.
  const values = summarizerToolInput.match(/(?<=[:[,]\s*")(?:[^"\\]|\\.){4,160}(?=[^"]*"\s*[,\]}])/g) ?? [];
  const within = new Set(marksWithin(stored));
  return !values.flatMap(marksOf).some((mark) => within.has(mark));
}
