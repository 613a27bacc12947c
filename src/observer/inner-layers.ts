import { defined } from '../base/defined.js';
import type { Ending } from '../engine/observation.js';
import { sumOfUsage } from '../formats/read-usage.js';
import type { Item } from '../model/item.js';
import type { CompactionFacts } from '../model/observation.js';
import {
  GEN_AI_COMPACTION_TRIGGER_VALUE_CUSTOM as CUSTOM,
  GEN_AI_COMPACTION_TRIGGER_VALUE_MANUAL as MANUAL,
} from '../semconv.js';

/** Where the trigger is the user's own code, a layer inside that code knows better what it is, and whose. */
function outerFactsWith(inner: Ending | undefined, outer: CompactionFacts): CompactionFacts {
  if (!inner || outer.trigger !== CUSTOM) return defined(outer);
  const { conversation, namedBy, isUnowned, agentName, strategy, trigger, tokenThreshold, itemThreshold } = inner.facts;
  return {
    ...defined({ agentName, strategy }),
    ...defined(outer),
    ...(!outer.conversation && defined({ conversation, namedBy, isUnowned })),
    // A layer that was only told to compact knows nothing of why.
    ...defined({ trigger: trigger === MANUAL ? undefined : trigger, tokenThreshold, itemThreshold }),
  };
}

const declaresSummary = (facts: CompactionFacts): boolean =>
  facts.strategy === 'summarize' ||
  (facts.summarizerModel ?? facts.summarizerType ?? facts.summarizerUsage ?? facts.summarizerInput) !== undefined;

/** The layer that reports, as one inside it sees it. */
export interface OuterLayer {
  /** Whether these may be its own context, or a part of that. */
  mayHold?(items: readonly Item[]): boolean;
  start(facts: CompactionFacts): void;
  preserve(ending: Ending, isOfStore: boolean): Promise<unknown> | undefined;
  ended(ending: Ending): void;
  declined(facts: CompactionFacts): void;
}

/** What the layers inside a compaction have told the outer one. */
export class InnerLayers {
  /** How the last of them that started has ended. */
  last: Ending | undefined;
  declinedWith: CompactionFacts | undefined;
  #summarizer: CompactionFacts = {};
  /** For each call of the summariser; `undefined` where the server held part of it. */
  readonly #prompts = new Map<object, string | undefined>();

  #replies: string[] = [];

  add(ending: Ending): void {
    this.last = ending;
    this.summarized(ending.facts);
    const { summarizerInput, summarizerUsage } = ending.facts;
    if (summarizerInput !== undefined || summarizerUsage) this.#prompts.set(ending, summarizerInput);
  }

  /** A call inside another is nearer to the wire, so its reading takes the other's place. */
  wasShown(prompt: string | undefined, call: object, outerCall: object | undefined): void {
    if (outerCall) this.#prompts.delete(outerCall);
    this.#prompts.set(call, prompt);
  }

  get #summarizerFacts(): CompactionFacts {
    const prompts = [...this.#prompts.values()];
    const isKnown = prompts.length > 0 && !prompts.includes(undefined);
    const summarizerInput = isKnown ? prompts.join('\n') : undefined;
    return { ...this.#summarizer, ...defined({ summarizerInput }), summarizerReplies: this.#replies };
  }

  declined(facts: CompactionFacts): void {
    this.declinedWith = facts;
  }

  /** A summariser may take several calls: its usage is their sum. */
  summarized({
    summarizerModel,
    summarizerType,
    summarizerFailed,
    summarizerEnding,
    summarizerToolInput,
    summarizerUsage: usage,
    summarizerReplies = [],
  }: CompactionFacts): void {
    this.#replies = [...this.#replies, ...summarizerReplies];
    const summarizerUsage = sumOfUsage(this.#summarizer.summarizerUsage, usage);
    this.#summarizer = {
      ...this.#summarizer,
      ...defined({ summarizerModel, summarizerType, summarizerFailed, summarizerUsage }),
      summarizerEnding,
      summarizerToolInput,
    };
  }

  /** The outer layer's ending, with what only the inner ones know. */
  complete(ending: Ending): Ending {
    const inner = this.last;
    const facts = {
      ...this.#summarizerFacts,
      summary: inner?.facts.summary,
      historyLost: inner?.facts.historyLost,
      ...outerFactsWith(inner, ending.facts),
    };
    // Both contexts come from one layer, since each has its own shape for them.
    const isBlind = !ending.before && !ending.after && inner?.outcome === ending.outcome;
    const isSummaryDeclared = declaresSummary(ending.facts) || inner?.isSummaryDeclared;
    if (isBlind) return { ...ending, facts, isSummaryDeclared, before: inner.before, after: inner.after };
    const { trigger, strategy, summarizerModel, summarizerType } = ending.facts;
    const assumesSummarizer =
      !inner &&
      trigger === CUSTOM &&
      ![strategy, summarizerModel, summarizerType, facts.summarizerFailed].some(Boolean);
    return { ...ending, facts, assumesSummarizer, isSummaryDeclared };
  }

  /** An inner layer's ending as that of the outer one. */
  adopt(inner: Ending, outerFacts: CompactionFacts): Ending {
    return { ...inner, facts: { ...inner.facts, ...this.#summarizerFacts, ...outerFactsWith(inner, outerFacts) } };
  }

  clear(): void {
    this.last = this.declinedWith = undefined;
    this.#prompts.clear();
    this.#replies = [];
    this.#summarizer = {};
  }
}
