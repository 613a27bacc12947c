import type {
  CompactionEffect,
  CompactionFramework,
  CompactionSkipReason,
  CompactionStrategy,
  CompactionTrigger,
} from '../../semconv.js';

/** One decision of a hand-written loop. Whatever is left out is absent from the telemetry. */
export interface DecisionOptions {
  /** The context that the model would be sent, as messages of OpenAI, Anthropic, Gemini or `ai`. */
  items?: readonly unknown[];
  conversationId?: string;
  /** Where a conversation id is unique only within a user. It is not exported. */
  userId?: string;
  agentName?: string;
  framework?: CompactionFramework;
  /** A value that the convention does not list is exported as `custom`. */
  trigger?: CompactionTrigger;
  tokenThreshold?: number;
  itemThreshold?: number;
  /** By default, worked out from what changed. */
  strategy?: CompactionStrategy;
  effect?: CompactionEffect;
}

export interface TraceCompactionOptions extends DecisionOptions {
  items: readonly unknown[];
  /** The summary so far, where it is kept outside `items`, as in the instructions. */
  summary?: string;
  summarizerModel?: string;
  summarizerType?: string;
}

export interface SummarizerUsage {
  /** Cached tokens included. */
  inputTokens?: number;
  outputTokens?: number;
  cacheReadTokens?: number;
  cacheWriteTokens?: number;
}

/** What the compacting function can say about itself. No method throws. */
export interface CompactionStep {
  /** The new context, for a function that returns something else. */
  setAfter(items: readonly unknown[]): void;
  /** The new summary's text, wherever it is kept: in one of the new items, or outside the list. */
  setSummary(text: string): void;
  /**
   * What entered the history while it ran: these objects count on neither side. Needed only where they were not pushed
   * to `items`, where `items` was then edited in place, or where the effect is `view`.
   */
  setAppended(items: readonly unknown[]): void;
  /** Also takes a provider's own `usage`, as it came. */
  setSummarizerUsage(usage: SummarizerUsage | object | null | undefined): void;
  /** What the summariser was shown, as text or messages; call it for each chunk. Not needed where it is called through an instrumented SDK. */
  setSummarizerInput(input: string | readonly unknown[]): void;
  /**
   * For a function that overwrites the store itself: await this first, to have what `after` lacks in the archive. It
   * never rejects.
   */
  preserve(after?: readonly unknown[]): Promise<void>;
  /** It was refused, or there was nothing to do. The reason is exported: make it a fixed word. */
  skip(reason?: CompactionSkipReason): void;
}

/** A compaction whose work is not one function call. The first of `end`, `fail` and `skip` ends it; one of them must. */
export interface OpenCompaction extends CompactionStep {
  /** Runs `work` under its span; a model call in there is the summariser's. Returns and throws what `work` does. */
  run<Result>(work: () => Result): Result;
  /** `items` is the new context. Leave it out after `setAfter`, or after an edit in place. */
  end(items?: readonly unknown[]): void;
  fail(error: unknown): void;
}
