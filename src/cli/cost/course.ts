// The course of one history: its calls with the compactions between them, and what each call added by itself.

import { byTime, groupBy, NONE } from '../../base/lists.js';
import type { Compaction } from '../report/model.js';
import type { CompactionSpan } from '../report/read-compaction.js';
import { frameworkOf, isApplied, isTransient } from '../report/traits.js';
import { conversationKeyOf } from '../report/values.js';
import { type Calibration, calibrationOf } from './calibration.js';
import type { Call, CallLog, History } from './call-log.js';
import type { Step } from './step.js';
import { summarizerCalls } from './summarizer.js';

export interface Course extends Calibration {
  readonly conversation: string | undefined;
  readonly framework: string | undefined;
  readonly steps: readonly Step[];
  /** Those that led to no call: skipped, failed, or the last thing that happened. */
  readonly idle: readonly Compaction[];
}

/** What the next call would have had without a compaction, where its event says. */
export type Uncompacted = (compaction: Compaction) => number | undefined;

const [CACHE_MS, HOUR_CACHE_MS] = [300_000, 3_600_000];

export function coursesOf(log: CallLog, spans: readonly CompactionSpan[], uncompacted: Uncompacted): Course[] {
  const histories = [...log.histories.values()];
  const billedOnSpans = summarizerCalls(histories, spans);
  const cuts = compactionsByHistory(histories, spans);
  return histories.flatMap((history) => {
    const calls = history.calls.filter((call) => !billedOnSpans.has(call)).sort(byTime);
    if (calls.length === 0) return [];
    const own = cuts.get(history) ?? [];
    const compactions = own.map(({ compaction }) => compaction);
    return {
      // A conversation may have been named only when it first compacted.
      conversation: history.conversation ?? conversationKeyOf(own[0]),
      framework: compactions.map(frameworkOf).find(Boolean) ?? history.framework,
      ...courseOf(calls, compactions, uncompacted),
    };
  });
}

/** One on whose context no call ran belongs with its neighbours, or else with its conversation's longest history. */
function compactionsByHistory(
  histories: readonly History[],
  spans: readonly CompactionSpan[],
): Map<History | undefined, CompactionSpan[]> {
  const byId = new Map<string | undefined, History>();
  const longest = new Map<string | undefined, History>();
  for (const history of histories) {
    for (const { compactionId } of history.calls)
      if (compactionId && !byId.has(compactionId)) byId.set(compactionId, history);
    const { conversation, calls } = history;
    if (conversation && calls.length > (longest.get(conversation)?.calls.length ?? 0))
      longest.set(conversation, history);
  }
  const inOrder = spans.toSorted((a, b) => byTime(a.compaction, b.compaction));
  for (const { compaction, previousId } of inOrder.toReversed()) {
    const history = byId.get(compaction.id);
    if (history && previousId && !byId.has(previousId)) byId.set(previousId, history);
  }
  return groupBy(
    inOrder,
    (span) => byId.get(span.compaction.id) ?? byId.get(span.previousId) ?? longest.get(conversationKeyOf(span)),
  );
}

function courseOf(
  calls: readonly Call[],
  compactions: readonly Compaction[],
  uncompacted: Uncompacted,
): Omit<Course, 'conversation' | 'framework'> {
  const { base, scale } = calibrationOf(calls);
  const isCaching = calls.some(({ read, written }) => read || written);
  const lifetime = calls.some(({ writtenForHour }) => writtenForHour) ? HOUR_CACHE_MS : CACHE_MS;
  const applied = compactions.filter(isApplied);
  let next = 0;
  const steps = calls.map((call, at): Step => {
    const from = next;
    while (precedes(applied[next], call)) next++;
    const cuts = next > from ? applied.slice(from, next) : NONE;
    const last = calls[at - 1];
    if (!last || cuts.length === 0) {
      // A read of no more than the instructions shows that the history itself had left the cache.
      const isHit = call.read > 0 && call.read >= Math.min(1.1 * base, 0.9 * (last?.input ?? Infinity));
      const fresh = last && isHit ? call.input - call.read : undefined;
      return { call, cuts, isCaching, fresh, added: call.input - (last?.input ?? base), freed: 0 };
    }
    const whole = cuts.map((cut) => sizeBefore(cut, uncompacted)).find(Boolean);
    // Some agents' count leaves out what came after the last reply.
    const added = Math.max((whole ?? 0) - last.input, last.output + scale * (call.ownAdded ?? 0));
    const idleMs = cuts.reduce((time, { durationMs = 0 }) => time - durationMs, call.time - last.time);
    const fresh = isCaching && idleMs <= lifetime ? added : undefined;
    return { call, cuts, isCaching, fresh, added, freed: last.input + added - call.input };
  });
  const idle = [...compactions.filter(({ outcome }) => outcome !== 'applied'), ...applied.slice(next)];
  return { base, scale, steps, idle };
}

const precedes = (cut: Compaction | undefined, call: Call): boolean =>
  !!cut &&
  ((cut.id !== undefined && cut.id === call.compactionId) || (cut.time ?? 0) + (cut.durationMs ?? 0) < call.time);

/** By the provider's count. A transient one's also has what the earlier ones left out. */
function sizeBefore(cut: Compaction, uncompacted: Uncompacted): number | undefined {
  if (isTransient(cut)) return undefined;
  return (cut.tokensSource === 'provider' ? cut.tokensBefore : undefined) ?? uncompacted(cut);
}
