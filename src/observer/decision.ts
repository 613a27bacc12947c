import {
  type Change,
  changeBetween,
  countedItems,
  type SummaryEvidence,
  strategyOf,
} from '../analysis/accounting/change.js';
import type { Ending } from '../analysis/accounting/ending.js';
import type { Findings } from '../analysis/accounting/make-record.js';
import { sizesOf } from '../analysis/accounting/sizes.js';
import { partsOf } from '../analysis/digest.js';
import { dropsInstructions } from '../analysis/harm/essentials.js';
import { toolPairsIn } from '../analysis/harm/tool-pairs.js';
import { estimateTokens } from '../analysis/tokens/estimate.js';
import { guard } from '../base/guard.js';
import { summaryWith } from '../conversation/compacted.js';
import { type DecisionStep, hashOfSummary, type Past, pastOf, stepForDecision } from '../conversation/decision-step.js';
import type { Clues, Environment } from '../conversation/observation.js';
import { quotesIn, summarizersOf } from '../conversation/summarizer.js';
import { lossBefore } from '../conversation/unannounced.js';
import { asSummary, type Item, isOpaque, summaryText, wholeText } from '../model/item.js';
import type { Hash, Manifest } from '../model/manifest.js';
import type { CompactionFacts, Origin } from '../model/observation.js';
import { holdLossBefore } from '../sinks/archive/inferred.js';
import type { Instances } from '../sinks/instances.js';
import { checked } from './histories.js';
import type { Observer } from './observer.js';
import type { TrackedCall } from './tracked-call.js';

export const cluesOf = (observer: Observer, origin: Origin, items: readonly Item[] | undefined): Clues => ({
  origin,
  parts: items && partsOf(items, true),
  bound: observer.histories.boundTo(origin.thread),
});

/** The same findings, had the history's past been unknown. */
export function withoutPast(findings: Findings, { effect }: CompactionFacts): Findings {
  const unchained = { previousId: undefined, callsSincePrevious: undefined, counted: undefined, isStalled: false };
  const isNewUnknown = effect === 'transient' && {
    loss: undefined,
    newlyRemoved: undefined,
    losesInstructions: false,
    taken: {},
  };
  return { ...findings, ...unchained, ...isNewUnknown };
}

/** Joins one announced compaction to its history: reads what the accounting needs, and writes what the next will. */
export class AnnouncedDecision {
  readonly #observer: Observer;
  readonly #call: TrackedCall | undefined;
  readonly #clues: Clues;
  #past: Past;

  /** `call` is the model call in whose reply it was made. */
  constructor(observer: Observer, { facts, before, appended = [] }: Ending, call: TrackedCall | undefined) {
    this.#observer = observer;
    this.#call = call;
    // The history may have gone on since the compaction began, so it is looked for as it is now.
    this.#clues = cluesOf(observer, facts, before && [...before, ...appended]);
    this.#past = pastOf(observer.histories.store, this.#clues, call?.manifest);
  }

  changeOf(ending: Ending): Change | undefined {
    const { before, after, isUnchanged } = ending;
    return before && after && !isUnchanged ? changeBetween(before, after, ending, this.#evidence) : undefined;
  }

  /** Gives the manifest that it saved too, and its claim on the loss. */
  settle(
    id: string,
    ending: Ending,
    change: Change | undefined,
    instances: Instances,
    environment: Environment,
  ): { findings: Findings; manifest: Manifest; claim: Hash | undefined } {
    const { facts, outcome, appended = [] } = ending;
    const { histories } = this.#observer;
    const { store } = histories;
    const counted = (items: readonly Item[] | undefined): Item[] | undefined =>
      items && countedItems(items, this.#evidence);
    const before = change?.before ?? counted(ending.before);
    const after = ending.isUnchanged ? before : (change?.after ?? counted(ending.after));
    const summary = outcome === 'applied' ? (change?.summary ?? facts.summary) : undefined;
    const kind = { ...facts, strategy: facts.strategy ?? (change && strategyOf(change)) };
    // Its parts are read again only if an item has since been marked as a summary.
    const given = new Set(ending.before);
    const isMarked = before?.some((item) => !given.has(item));
    const clues = before && isMarked ? cluesOf(this.#observer, facts, [...before, ...appended]) : this.#clues;

    histories.noticeOthers(clues, this.#past.match);

    // Your own code may name just a part of its list.
    const isWholeList = facts.framework !== undefined && facts.effect === 'transient' && !this.#call;
    const infers = outcome === 'applied' && isWholeList && instances.option('infer') !== false;
    const earlier = infers ? lossBefore(this.#past, clues, before ?? [], environment) : undefined;
    if (earlier) {
      guard(() => holdLossBefore(store, this.#past, earlier, before ?? [], facts));
      this.#past = pastOf(store, clues, {
        ...earlier.manifest,
        last: earlier.manifest.last && { ...earlier.manifest.last, awaitsNextCall: false },
      });
    }

    const decision = { id, ending, kind, change, summary, clues, isInReply: this.#call !== undefined };
    const step = stepForDecision(this.#past, decision, environment);
    const { continuity, taken, sized, misses } = step;
    // A stalled session skips on every turn.
    const sizes: Findings['sizes'] =
      outcome === 'skipped' ? {} : this.#sizes(ending, change ?? { before, after }, summary, sized, instances);
    const previous = continuity.previousId === undefined ? undefined : this.#past.manifest?.last;
    const left = [...(ending.after ?? []), ...appended];
    const drops =
      outcome === 'applied' &&
      change !== undefined &&
      !isOpaque(left) &&
      dropsInstructions(change, ending.before ?? [], left);
    // The provider's last count must be of the very context that this compaction was given.
    const isComparable = !previous || !(previous.awaitsNextCall || previous.kind.effect === 'transient');
    const freed = isComparable ? (sizes.before ?? 0) - (sizes.after ?? sizes.before ?? 0) : undefined;
    const { last } = step.manifest;
    const manifest =
      last?.id === id ? { ...step.manifest, last: { ...last, freed, dropsInstructions: drops } } : step.manifest;
    const { parts = [] } = clues;
    const lostPlaces = (): number[] => {
      const { removed = [], modified = [] } = (outcome === 'applied' && continuity.loss) || {};
      const lost = new Set([...removed, ...modified]);
      return parts.flatMap(({ item }, index) => (lost.has(item) ? index : []));
    };
    const claim = histories.unlessOwn(histories.claimOnLoss(manifest, clues, parts, lostPlaces));
    histories.save(manifest, facts.thread);
    this.#call?.adopt(manifest);
    // A summariser that was called beforehand must not be taken for that of another compaction.
    for (const { call, isWordForWord } of summary ? quotesIn(store, summaryText(summary)) : [])
      if (isWordForWord && call.id !== manifest.id) store.delete(call.id);
    if (earlier)
      histories.whenSaved(
        manifest.id,
        (isSaved) => isSaved && this.#observer.inferred(earlier.record, environment.now, facts),
      );
    this.#observer.found([...(earlier?.misses ?? []), ...misses], manifest, facts);
    const findings: Findings = {
      ...continuity,
      change,
      summary,
      itemsBefore: before?.length,
      itemsAfter: after?.length,
      sizes,
      taken,
      losesInstructions:
        drops && continuity.loss !== undefined && !(facts.effect === 'transient' && previous?.dropsInstructions),
      toolPairs: change && outcome === 'applied' ? toolPairsIn(change.before) : [],
    };
    return { findings, manifest, claim };
  }

  get #evidence(): SummaryEvidence {
    const { manifest } = this.#past;
    const { store } = this.#observer.histories;
    return {
      isKnownSummary: manifest?.summaries.length
        ? (item) => summaryWith(manifest, hashOfSummary(asSummary(item))) !== undefined
        : undefined,
      isSummarizersReply: (item) =>
        summarizersOf(store, quotesIn(store, wholeText(item)), manifest?.parts ?? []).length > 0,
    };
  }

  #sizes(
    { facts }: Ending,
    sides: Parameters<typeof sizesOf>[0],
    summary: Item | undefined,
    sized: DecisionStep['sized'],
    instances: Instances,
  ): Findings['sizes'] {
    if (facts.providerTokens) return { ...facts.providerTokens, source: 'provider' };
    const { manifest } = this.#past;
    const encryptedSize = (item: Item): number | undefined =>
      summary && item.source === summary.source
        ? facts.summarizerUsage?.outputTokens
        : manifest && summaryWith(manifest, hashOfSummary(item))?.tokens;
    const countTokens = instances.option('countTokens');
    const counted = countTokens && guard(() => sizesOf(sides, checked(countTokens), encryptedSize, sized));
    return counted
      ? { ...counted, source: 'tokenizer' }
      : { ...sizesOf(sides, estimateTokens, encryptedSize, countTokens ? undefined : sized), source: 'estimate' };
  }
}
