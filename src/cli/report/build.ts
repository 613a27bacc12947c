import { entryOf, groupBy, keyOf, NONE, sum } from '../../base/lists.js';
import * as semconv from '../../semconv.js';
import { type Course, coursesOf } from '../cost/course.js';
import type { PriceFlags } from '../cost/prices.js';
import type { Step } from '../cost/step.js';
import { toolResultsOf } from '../cost/tool-results.js';
import { type Aftermath, nextCallIn } from './aftermath.js';
import { nameOverflows, spanFinder, withForkMissesMoved } from './attribution.js';
import { bestCalls } from './calls.js';
import { groupByConversation } from './chain.js';
import type { Collector } from './collector.js';
import { type ConversationInput, conversationOf, decisionsOf } from './conversation.js';
import type { Counters } from './counters.js';
import { byGravity, occurrencesAfter, Tally } from './findings.js';
import type { Compaction, Conversation, Decisions, Finding, Report } from './model.js';
import type { CompactionSpan } from './read-compaction.js';
import type { Occurrence } from './remedies.js';
import { totalsOf } from './totals.js';

/** A report, with the courses of the histories that it is about. */
export interface Built {
  readonly report: Report;
  readonly courses: readonly Course[];
}

/** Takes the spans and events out of the collector. `label` names the conversation that will be shown alone, if any. */
export function buildReport(collector: Collector, input: Report['input'], prices: PriceFlags, label?: string): Built {
  const { activities, overall, counters, processes } = collector;
  const { groups, attributed, strays, names, compactions, decisions, courses } = sortOut(collector, label);
  const stepsAfter = stepFinder(courses);
  const tally = new Tally();
  const conversations = [...groups.keys()]
    .map((key) => {
      const spans = groups.get(key) ?? [];
      const name = names.get(key);
      const known: ConversationInput = {
        id: name?.id,
        label: name?.label,
        spans,
        gap: processes.gapIn(name?.key, spans),
        activity: name && activities.get(name.key),
        hasCache: name !== undefined && collector.hasCache(name.id),
        aftermathsOf: (compaction) => attributed.get(compaction) ?? NONE,
        stepsAfter,
        strays: (name && name.label === name.id && strays.get(name.id)) || [],
      };
      const conversation = conversationOf(known, prices, tally);
      // What it was made from can go, which makes room for the next.
      groups.delete(key);
      for (const { compaction } of spans) attributed.delete(compaction);
      return conversation;
    })
    .filter(
      ({ compactions, findings, totals }) => compactions[0] || findings[0] || totals.decisions || totals.compactedCalls,
    )
    .sort(worstFirst);

  tally.add(strays.get(undefined) ?? []);
  tally.add(onlyCounted(counters, tally.totals));
  const { findings } = tally;
  const gaps = [processes.gapInCalls, ...conversations.map(({ totals }) => totals.gap)];
  const totals = totalsOf(compactions, findings, {
    decisions: decisions ?? countedDecisions(counters),
    compactedCalls: bestCalls(overall.calls)?.compacted || undefined,
    modelCalls: overall.calls.event?.count,
    gap: gaps.includes('split') ? 'split' : gaps.find(Boolean),
  });
  const isShown = ({ conversation, steps }: Course): boolean =>
    conversation === undefined
      ? conversations.some(
          (each) => each.label === label && steps.some(({ cuts }) => cuts.includes(each.compactions[0] as Compaction)),
        )
      : [names.get(conversation)?.label, names.get(conversation)?.id].includes(label);
  const shown = label === undefined ? courses : courses.filter(isShown);
  const toolResults = toolResultsOf(shown, prices);
  return {
    report: { version: 1, input, overall: totals, findings, conversations, ...(toolResults && { toolResults }) },
    courses: shown,
  };
}

function stepFinder(courses: readonly Course[]): (compaction: Compaction, count: number) => readonly Step[] {
  const places = new Map<Compaction, readonly [steps: readonly Step[], at: number]>();
  for (const { steps } of courses)
    for (const [at, { cuts }] of steps.entries()) for (const cut of cuts) places.set(cut, [steps, at]);
  return (compaction, count) => {
    const [steps = [], at = 0] = places.get(compaction) ?? [];
    // With no call before it, nothing shows what the cache would have held.
    return at > 0 ? steps.slice(at, at + count) : [];
  };
}

/** All that needs every span at once. Afterwards only `groups` holds them. */
function sortOut(collector: Collector, label: string | undefined) {
  const spans = withoutAdkTwins([...collector.spans.drain(), ...collector.namelessSpans]);
  const aftermaths = [...collector.aftermaths.drain(), ...nameOverflows(collector.unnamedOverflows, spans)];
  const find = spanFinder(spans);
  collector.processes.noteLinks(spans, find);
  const groups = groupByConversation(spans, find);
  // A compaction has two where only some of its signals name the conversation. `undefined` has those with no span.
  const attributed = groupBy(
    aftermaths.flatMap((each) => withForkMissesMoved(each, find, label)),
    ({ conversationId, id }) => find(conversationId, id)?.compaction,
  );
  const strays = straysOf(attributed.get(undefined) ?? []);
  const names = namesOf(spans, collector, strays.keys());
  for (const key of names.keys()) entryOf(groups, key, () => []);
  const compactions = spans.map(({ compaction }) => compaction);
  const courses = coursesOf(collector.log, spans, (each) => nextCallIn(attributed.get(each))?.uncompactedTokens);
  const decisions = decisionsOf(spans, collector.overall.declined);
  return { groups, attributed, strays, names, compactions, courses, decisions };
}

interface Name {
  readonly key: string;
  readonly id: string;
  /** With the owner, where several have the id. */
  readonly label: string;
}

/** Of each conversation that has an id, by its key. */
function namesOf(
  spans: readonly CompactionSpan[],
  { activities }: Collector,
  strayIds: Iterable<string | undefined>,
): Map<string | object, Name> {
  const ownersById = new Map<string, Set<string | undefined>>();
  const add = (id: string | undefined, owner?: string): unknown =>
    id && entryOf(ownersById, id, () => new Set()).add(owner);
  for (const { conversationId, owner } of spans) add(conversationId, owner);
  for (const { conversationId = '', owner, calls, declined } of activities.values()) {
    // The app's own inference spans name no owner. Beside a recording, they repeat its calls.
    if (calls.event || declined || !ownersById.has(conversationId)) add(conversationId, owner);
  }
  // An event names no owner. Where only one has the id, it is that one's.
  for (const id of strayIds) if (id && ownersById.get(id)?.size !== 1) add(id);

  const names = new Map<string | object, Name>();
  for (const [id, owners] of ownersById) {
    for (const owner of owners) {
      const key = keyOf(id, owner);
      names.set(key, { key, id, label: owner && owners.size > 1 ? `${id}@${owner}` : id });
    }
  }
  return names;
}

/** ADK's span and one of the convention's tell of one compaction if one holds the other, or they overlap in one conversation. */
function withoutAdkTwins(spans: readonly CompactionSpan[]): readonly CompactionSpan[] {
  if (!spans.some(({ isAdk }) => isAdk)) return spans;
  const own = spans.filter(({ isAdk }) => !isAdk);
  const ids = new Set(own.flatMap(({ compaction }) => compaction.spanId ?? []));
  const parents = new Set(own.flatMap(({ parentSpanId }) => parentSpanId ?? []));
  const placeOf = ({ conversationId, compaction }: CompactionSpan): string => keyOf(conversationId, compaction.traceId);
  const named = own.filter(({ conversationId }) => conversationId);
  const byPlace = groupBy(named, placeOf);
  const startsBy = ({ time = Number.NaN }: Compaction, other: Compaction): boolean =>
    time <= (other.time ?? Number.NaN) + (other.durationMs ?? 0);
  const overlap = (one: Compaction, other: Compaction): boolean => startsBy(one, other) && startsBy(other, one);
  const isTwin = (span: CompactionSpan): boolean =>
    ids.has(span.parentSpanId ?? '') ||
    parents.has(span.compaction.spanId ?? '') ||
    !!byPlace.get(placeOf(span))?.some(({ compaction }) => overlap(span.compaction, compaction));
  return spans.filter((span) => !span.isAdk || !isTwin(span));
}

/** By conversation id, the findings of events that have no compaction's span in the input. */
function straysOf(aftermaths: readonly Aftermath[]): Map<string | undefined, Occurrence[]> {
  const strays = new Map<string | undefined, Occurrence[]>();
  for (const { conversationId, warnings = [], misses = [], overflows } of aftermaths) {
    const found = occurrencesAfter({ warnings, misses }).concat(overflows ?? []);
    if (found.length > 0) entryOf(strays, conversationId, () => []).push(...found);
  }
  return strays;
}

/** What the counters have beyond the spans and events, which may have been sampled or not exported. */
function onlyCounted(counters: Counters, seen: readonly Occurrence[]): Occurrence[] {
  const beyond = (kind: Finding['kind'], name: string, counted = 0): Occurrence[] => {
    const same = seen.filter((other) => other.kind === kind && (kind === 'failure' || other.name === name));
    const count = counted - sum(same.map((other) => other.count));
    return count > 0 ? [{ kind, name, count }] : [];
  };
  return [
    ...[...counters.totals(semconv.METRIC_GEN_AI_COMPACTION_WARNINGS)].flatMap((entry) => beyond('warning', ...entry)),
    ...[...counters.totals(semconv.METRIC_GEN_AI_COMPACTION_MISSES)].flatMap((entry) => beyond('miss', ...entry)),
    ...beyond('overflow', 'overflow', counters.totals(semconv.METRIC_GEN_AI_COMPACTION_OVERFLOWS).get('')),
    ...beyond('failure', 'failed', counters.totals(semconv.METRIC_GEN_AI_COMPACTION_EVALUATIONS).get('failed')),
  ];
}

function countedDecisions(counters: Counters): Decisions | undefined {
  const byOutcome = counters.totals(semconv.METRIC_GEN_AI_COMPACTION_EVALUATIONS);
  const total = sum([...byOutcome.values()]);
  return total > 0 ? { total, applied: byOutcome.get('applied') ?? 0, source: 'metric' } : undefined;
}

function worstFirst(a: Conversation, b: Conversation): number {
  const [[worstOfA], [worstOfB]] = [a.findings, b.findings];
  return (
    (worstOfA && worstOfB ? byGravity(worstOfA, worstOfB) : b.findings.length - a.findings.length) ||
    (b.totals.statements?.rules ?? 0) - (a.totals.statements?.rules ?? 0) ||
    (b.totals.itemsRemoved ?? 0) - (a.totals.itemsRemoved ?? 0) ||
    b.compactions.length - a.compactions.length
  );
}
