import type {
  CompactionEffect,
  CompactionFramework,
  CompactionItemType,
  CompactionOutcome,
  CompactionPart,
  CompactionSkipReason,
  CompactionStrategy,
  CompactionTokensSource,
  CompactionTrigger,
  CompactionWarning,
} from '../semconv.js';

/** What is known when a compaction begins. Fields mean what the attributes of the same name mean. */
export interface CompactionStart {
  readonly id: string;
  readonly framework?: CompactionFramework;
  readonly conversationId?: string;
  /** Where the SDK has them. Neither is exported. */
  readonly userId?: string;
  readonly appName?: string;
  /** @internal The ids are only a label. No listener is given this. */
  readonly isLabeled?: true;
  readonly agentName?: string;
  readonly trigger?: CompactionTrigger;
  readonly tokenThreshold?: number;
  readonly itemThreshold?: number;
  readonly strategy?: CompactionStrategy;
  readonly effect?: CompactionEffect;
  readonly summarizerModel?: string;
  readonly summarizerType?: string;
}

/** What kind of compaction it is: the only fields of few enough values for a metric. */
export type CompactionKind = Pick<CompactionStart, 'framework' | 'trigger' | 'strategy' | 'effect'>;

/** One compaction. Its span, metrics and part are all made from this. Whatever is unknown is absent. */
export interface CompactionRecord extends CompactionStart {
  readonly previousId?: string;
  readonly outcome: Exclude<CompactionOutcome, 'declined'>;
  readonly skipReason?: CompactionSkipReason;
  /** The error's class. Its message may quote the prompt, and is not kept. */
  readonly errorType?: string;
  readonly durationSeconds?: number;
  readonly itemsBefore?: number;
  readonly itemsAfter?: number;
  readonly itemsRemoved?: number;
  readonly itemsModified?: number;
  readonly removed?: Readonly<Record<CompactionItemType, number>>;
  /** For a transient compaction: those that were not already left out of the last request, in all and by type. */
  readonly itemsNewlyRemoved?: number;
  readonly newlyRemoved?: Readonly<Record<CompactionItemType, number>>;
  readonly callsSincePrevious?: number;
  readonly inferred?: true;
  readonly tokensBefore?: number;
  readonly tokensAfter?: number;
  readonly tokensSource?: CompactionTokensSource;
  readonly previousInputTokens?: number;
  /** Epoch seconds. */
  readonly startTimestamp?: number;
  readonly endTimestamp?: number;
  readonly summarizerInputTokens?: number;
  readonly summarizerOutputTokens?: number;
  readonly summarizerCacheReadTokens?: number;
  readonly summarizerCacheWriteTokens?: number;
  readonly summarizerHourCacheWriteTokens?: number;
  readonly itemsUnsummarized?: number;
  readonly identifiersRemoved?: number;
  readonly identifiersLost?: number;
  /** Those that `identifiersLost` counts. They are content, and are not exported. */
  readonly lostIdentifiers?: readonly string[];
  readonly mediaRemoved?: number;
  /** Empty for a healthy compaction. */
  readonly warnings: readonly CompactionWarning[];
  /** The pins that `pinned_text_lost` is about. They are content, and are not exported. */
  readonly lostPins?: readonly string[];
  /** The pins that the context now holds only in other words. They raise no warning, and are not exported. */
  readonly rewordedPins?: readonly string[];
  readonly archiveRef?: string;
  /** Holds the summary's text whatever `captureContent` says. */
  readonly part: CompactionPart;
}
