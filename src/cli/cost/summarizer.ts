// What a summariser was billed for, as reported or as its sizes suggest.

import { byTime } from '../../base/lists.js';
import type { Compaction } from '../report/model.js';
import type { CompactionSpan } from '../report/read-compaction.js';
import type { Call, History } from './call-log.js';
import type { Usage } from './prices.js';

/** These ask for the summary at the end of the conversation as it stands, so the prompt cache has all but that. */
const SUMMARIZE_FROM_CACHE: readonly unknown[] = [
  'claude_code',
  'claude_agent_sdk',
  'codex',
  'anthropic',
  'openai',
  'openai_agents',
];
/** For a summary that cannot be sized. */
export const USUAL_SUMMARY_TOKENS = 2000;
/** How many calls before a compaction are searched for its summariser's. */
const MAX_CALLS_BEFORE = 200;

export function reportedUsage({ summarizer = {} }: Compaction): Usage | undefined {
  const { inputTokens: input, outputTokens: output, cacheReadTokens = 0, cacheWriteTokens = 0 } = summarizer;
  if (input === undefined || output === undefined) return undefined;
  const read = Math.min(cacheReadTokens, input);
  const written = Math.min(cacheWriteTokens, input - read);
  return { input, output, read, written, writtenForHour: Math.min(summarizer.hourCacheWriteTokens ?? 0, written) };
}

/** It is taken to have read the whole `request`, and to have written the summary alone. */
export function estimatedUsage(framework: string | undefined, request: Usage, summaryTokens: number): Usage {
  const read = SUMMARIZE_FROM_CACHE.includes(framework) ? request.read : 0;
  return { input: request.input, output: summaryTokens, read, written: 0, writtenForHour: 0 };
}

/** Nothing marks an inferred summariser's calls when they are recorded. They are the run whose usage adds up to its span's. */
export function summarizerCalls(histories: readonly History[], spans: readonly CompactionSpan[]): Set<Call> {
  const found = new Set<Call>();
  const inferred = spans.map(({ compaction }) => compaction).filter((each) => each.inferred && reportedUsage(each));
  if (inferred.length === 0) return found;
  const calls = histories.flatMap((history) => history.calls).sort(byTime);
  let end = 0;
  for (const { time = 0, summarizer } of inferred.sort(byTime)) {
    // A compaction's time may be rounded down to the millisecond.
    while ((calls[end]?.time ?? Infinity) <= time + 1) end++;
    const recent = calls.slice(Math.max(0, end - MAX_CALLS_BEFORE), end).filter((call) => !found.has(call));
    for (const call of runThatSums(recent, summarizer?.inputTokens ?? 0, summarizer?.outputTokens ?? 0))
      found.add(call);
  }
  return found;
}

/** The latest such run. */
function runThatSums(calls: readonly Call[], input: number, output: number): Call[] {
  for (let end = calls.length; end > 0; end--) {
    let [start, inputLeft, outputLeft] = [end, input, output];
    for (let call = calls[start - 1]; call && inputLeft > 0; call = calls[--start - 1]) {
      inputLeft -= call.input;
      outputLeft -= call.output;
    }
    if (inputLeft === 0 && outputLeft === 0) return calls.slice(start, end);
  }
  return [];
}
