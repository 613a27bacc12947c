import { defined } from '../../base/defined.js';
import { type CompactionFacts, type Origin, shownOwnerOf } from '../../model/observation.js';
import type { CompactionRecord, CompactionStart } from '../../model/record.js';
import type { CompactionPart } from '../../semconv.js';
import type { Cut, Past } from './cut.js';
import type { Forgetting } from './forgotten.js';
import { count, countByType, type Measures, removedAmong, totalOf } from './measure.js';
import { namesOf } from './pins.js';
import type { Harm } from './warnings.js';

const seconds = (milliseconds: number | undefined): number | undefined =>
  milliseconds === undefined ? undefined : milliseconds / 1000;

/** A limit that was reached stays the reason. */
const triggerAfterOverflow = (trigger: CompactionFacts['trigger']): CompactionFacts['trigger'] =>
  trigger === undefined || trigger === 'custom' || trigger === 'manual' ? 'context_overflow' : trigger;

export function idsOf(origin: Origin): Pick<CompactionStart, 'conversationId' | 'userId' | 'appName' | 'isLabeled'> {
  const { id, userId, appName } = shownOwnerOf(origin) ?? {};
  return defined({
    conversationId: id,
    userId,
    appName,
    isLabeled: (origin.label && !origin.conversation) || undefined,
  });
}

export function makeStart(id: string, facts: CompactionFacts): CompactionStart {
  return defined({
    id,
    framework: facts.framework,
    ...idsOf(facts),
    agentName: facts.agentName,
    trigger: facts.trigger,
    tokenThreshold: count(facts.tokenThreshold),
    itemThreshold: count(facts.itemThreshold),
    strategy: facts.strategy,
    effect: facts.effect,
    summarizerModel: facts.summarizerModel,
    summarizerType: facts.summarizerType,
  });
}

export function makeRecord(
  cut: Cut,
  past: Past,
  measures: Measures,
  harm: Harm,
  taken?: Forgetting['taken'],
): CompactionRecord {
  const { summary, hidden } = cut;
  const hadNoSummarizer = cut.assumesSummarizer && cut.diff && !summary;
  const facts = hadNoSummarizer ? { ...cut.facts, summarizerModel: undefined, summarizerUsage: undefined } : cut.facts;
  const lost = cut.isUnchanged ? [] : measures.lost;
  const removed = lost && removedAmong(lost);
  const newlyRemoved =
    facts.effect === 'transient' && measures.newlyLost ? removedAmong(measures.newlyLost) : undefined;
  const measured = defined({
    strategy: measures.strategy,
    trigger: past.hasOverflowed ? triggerAfterOverflow(facts.trigger) : facts.trigger,
    previousId: past.last?.id,
    outcome: cut.outcome,
    skipReason: cut.skipReason,
    errorType: cut.errorType,
    durationSeconds: cut.durationSeconds,
    itemsBefore: measures.itemsBefore,
    itemsAfter: measures.itemsAfter,
    itemsRemoved: removed && removed.length + totalOf(hidden),
    itemsModified: lost?.filter(({ fate }) => fate === 'modified').length,
    removed: removed && countByType(removed, hidden),
    itemsNewlyRemoved: newlyRemoved?.length,
    newlyRemoved: newlyRemoved && countByType(newlyRemoved),
    callsSincePrevious: past.last?.calls,
    inferred: facts.inferred,
    tokensBefore: measures.tokensBefore,
    tokensAfter: measures.tokensAfter,
    tokensSource: measures.tokensSource,
    startTimestamp: seconds(measures.range.start),
    endTimestamp: seconds(measures.range.end),
    itemsUnsummarized: harm.unsummarized?.length,
    warnings: harm.warnings,
    lostPins: namesOf(harm.pins?.lost),
    rewordedPins: namesOf(harm.pins?.reworded),
    previousInputTokens: count(past.counted?.input),
    summarizerInputTokens: count(facts.summarizerUsage?.inputTokens),
    summarizerOutputTokens: count(facts.summarizerUsage?.outputTokens),
    summarizerCacheReadTokens: count(facts.summarizerUsage?.cacheReadTokens),
    summarizerCacheWriteTokens: count(facts.summarizerUsage?.cacheWriteTokens),
    summarizerHourCacheWriteTokens: count(facts.summarizerUsage?.hourCacheWriteTokens),
  });
  const record = Object.assign(makeStart(cut.id, facts), measured, taken);
  const part: CompactionPart = defined({
    type: 'compaction',
    id: summary?.id,
    content: summary?.text || undefined,
    items_removed: record.itemsRemoved,
    tokens_before: record.tokensBefore,
    tokens_after: record.tokensAfter,
    start_timestamp: record.startTimestamp,
    end_timestamp: record.endTimestamp,
    summarizer_model: record.summarizerModel,
    trigger: record.trigger,
    effect: record.effect,
  });
  return Object.assign(record, { part });
}
