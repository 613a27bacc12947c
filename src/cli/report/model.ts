// What `report --json` prints, and what the terminal output and the page are made from.
// Unknown is absent, never 0. Times are epoch milliseconds and money is US dollars.
// Every string except `meaning` may come from a trace, and other emitters use values of their own.

export interface Report {
  /** Raised when a field is removed or changes its meaning. */
  version: 1;
  /** `isIncomplete`: more than a torn last line could not be read. `dir`: what `--dir` said. */
  input: { files: number; spans: number; skippedLines: number; isIncomplete?: true; dir?: string };
  overall: Totals;
  /** Gravest first. */
  findings: Finding[];
  /** Worst first. */
  conversations: Conversation[];
  /** Only for a recording. */
  toolResults?: ToolResults;
}

/**
 * Tokens are our count, scaled to the provider's. `tool` is empty where it is unknown. `clearingSaves` is what later calls
 * paid for a result after the call that first read it, where the model has a price.
 */
export interface ToolResults {
  /** Of all results, each once. */
  tokens: number;
  /** The five tools with the most tokens, and the five largest results. */
  tools: { tool: string; results: number; tokens: number; clearingSaves?: number }[];
  largest: { tool: string; time: number; tokens: number; clearingSaves?: number }[];
}

export interface Totals {
  applied: number;
  skipped: number;
  failed: number;
  /** The applied ones that nothing announced. They are no decisions. */
  inferred?: number;
  /** Every decision, the declined ones too. Absent where the input has no denominator. */
  decisions?: Decisions;
  /** Of the applied ones that say. A transient compaction adds only its new loss. */
  itemsRemoved?: number;
  /** Items that stayed with less in them. A transient compaction adds only `itemsNewlyModified`. Absent if none. */
  itemsModified?: number;
  /** By item type, of the applied ones that say. A transient one adds only its new loss. */
  removed: Record<string, number>;
  /** Applied compactions that do not say how many items they (newly) removed, so `itemsRemoved` lacks them. */
  uncounted: number;
  /** With a `gap`, these three are lower bounds, and absent in place of 0. */
  warnings?: number;
  misses?: number;
  /** Summaries that followed another within `THRASHING_CALLS` model calls, or that again freed almost nothing. */
  thrashing?: number;
  /** Requests that the provider refused as too long. */
  overflows?: number;
  /** Summed over the applied ones that give both numbers. */
  identifiers?: { removed: number; lost: number };
  /** Images and files that went with the removed items. Absent if none. */
  mediaRemoved?: number;
  /** Summed over the applied ones that the archive has. */
  statements?: Statements;
  /** The user's messages that the other applied ones removed. Absent if none. */
  uncheckedUserMessages?: number;
  /** Model calls whose inference span or event says that they ran on a compacted context. */
  compactedCalls?: number;
  /** The answered model calls that a recording holds. Absent for a conversation that has no id. */
  modelCalls?: number;
  /**
   * No one process saw every turn. `split`: several served a conversation, and nothing shows that they shared state.
   * `partial`: some turns went unseen, which may have other causes.
   */
  gap?: 'split' | 'partial';
  payoff?: PayoffTotals;
}

/** Of what the user said, as `lost` lists it: the statements that a compaction lost, and that did not come back. */
export interface Statements {
  lost: number;
  /** Those of `lost` that read as a standing rule, a decision or a fact about the user. */
  rules: number;
  /** Those that may be lost too, as behind an encrypted summary. */
  unknown: number;
}

export interface Decisions {
  total: number;
  /** The applied ones among them. The decisions may cover other compactions than the spans do. */
  applied: number;
  source: 'events' | 'metric';
}

export interface Finding {
  kind: 'warning' | 'failure' | 'miss' | 'overflow' | 'summary_unrelated' | 'thrashing' | 'cache_busted';
  /** The warning, the miss type, the error type, or else the kind. */
  name: string;
  count: number;
  /** How many conversations have it. */
  conversations: number;
  /** Plain text; names are in backticks. Absent for a name that the convention does not define. */
  meaning?: string;
  remedy?: string;
}

export interface Conversation {
  /** Absent where the telemetry names none: then these are compactions that `previous_id` chains, or a single one. */
  id?: string;
  /** The id, or words that stand for it. In a recording, `ID@HASH` where several users have the id. */
  label: string;
  agent?: string;
  totals: Totals;
  findings: Finding[];
  /** It has the `stalled` warning, and nothing was applied since. */
  isStalled: boolean;
  /** Oldest first. */
  compactions: Compaction[];
  /** Oldest first. The provider's points are thinned to a bounded number; each compaction adds up to two. */
  readonly series: SizePoint[];
}

/**
 * The size of the context at one time. The two kinds do not count the same things, so never join them in one line:
 * `call` is the provider's input count, with instructions and tool definitions; `before` and `after` are a
 * compaction's own sizes, which are usually estimates of the items alone.
 */
export interface SizePoint {
  time: number;
  tokens: number;
  kind: 'call' | 'before' | 'after';
  /** `provider`, `tokenizer` or `estimate`. */
  source?: string;
  /** For a `call` in a recording: the tokens of its items by type. They are our own count, so need not add up to `tokens`. */
  byType?: Record<string, number>;
  /** For `before` and `after`, an index into the conversation's `compactions`. */
  compaction?: number;
}

export interface Compaction {
  id?: string;
  traceId?: string;
  spanId?: string;
  time?: number;
  durationMs?: number;
  outcome: 'applied' | 'skipped' | 'failed';
  /** Nothing announced it, so it has no duration. */
  inferred?: true;
  skipReason?: string;
  errorType?: string;
  framework?: string;
  trigger?: string;
  tokenThreshold?: number;
  itemThreshold?: number;
  strategy?: string;
  effect?: string;
  itemsBefore?: number;
  itemsAfter?: number;
  itemsRemoved?: number;
  itemsNewlyRemoved?: number;
  itemsModified?: number;
  /** For a transient one, which shortens the same items for each request: how many more than the one before it. */
  itemsNewlyModified?: number;
  itemsUnsummarized?: number;
  identifiersRemoved?: number;
  identifiersLost?: number;
  mediaRemoved?: number;
  /** ADK's own span: the session events given to the summariser, which are not items. */
  eventCount?: number;
  /** By item type. */
  removed: Record<string, number>;
  /** For a transient one that also removes earlier losses again, the types of `itemsNewlyRemoved`, if they can be told. */
  newlyRemoved?: Record<string, number>;
  /** The time range of what was removed. */
  removedFrom?: number;
  removedTo?: number;
  tokensBefore?: number;
  tokensAfter?: number;
  tokensSource?: string;
  /** The provider's count for the last call before it. */
  previousInputTokens?: number;
  /** The provider's count for the next call, where that was no smaller. */
  grewTo?: number;
  /** The calls that ran on its context, where the old history came back after them. */
  callsServed?: number;
  /** For a step of a window that keeps the prompt cache from hitting: an estimate of the tokens that missed it. */
  cacheBustedTokens?: number;
  summarizer?: Summarizer;
  callsSincePrevious?: number;
  /** Absent for a summary where the conversation has a `gap`, and the calls before it are unknown. */
  isThrashing?: boolean | undefined;
  archiveRef?: string;
  /** These three are from the archive. `codingAgent` is a value of `framework`, for an agent known by its system prompt. */
  statements?: Statements;
  isSummaryUnrelated?: true;
  codingAgent?: string;
  /** With those of its `next_call` event. */
  warnings: readonly string[];
  misses: readonly Miss[];
  /** Only for an applied one with both sizes, or with the provider's counts either side. */
  payoff?: Payoff;
}

export interface Summarizer {
  model?: string;
  type?: string;
  inputTokens?: number;
  outputTokens?: number;
  cacheReadTokens?: number;
  cacheWriteTokens?: number;
  /** Those of the cache writes that last an hour. */
  hourCacheWriteTokens?: number;
}

export interface Miss {
  type: string;
  tool?: string;
  count: number;
  /** Of them all. */
  refetchedTokens?: number;
}

/** Always an estimate: it compares what happened with what would have. */
export interface Payoff {
  /** What `cost`, `savingPerCall` and `net` are in: tokens, all alike, where a price is unknown. */
  unit: 'usd' | 'tokens';
  tokensSavedPerCall: number;
  /** `tokensSavedPerCall` is from the provider's counts either side, not from the compaction's own sizes. */
  isMeasured?: true;
  /** The summariser's cost, the cold prompt cache and what misses fetched again. Absent where it is unknown whether a summariser ran. */
  cost?: number;
  summarizerCost?: number;
  /** Its usage was not reported, so `summarizerCost` is from the sizes. */
  isSummarizerEstimated?: true;
  coldCacheCost?: number;
  refetchCost?: number;
  /** The mean over the calls that followed. */
  savingPerCall: number;
  /** Absent where the cost is unknown, or nothing is saved. */
  breakEvenCalls?: number;
  /** Where `cache` is `assumed`: what it would take with a prompt cache. */
  breakEvenCallsIfCached?: number;
  /** The model calls that ran on its context, up to the next lasting compaction. A transient one serves one call, and one that was undone only those before that. */
  callsAfter?: number;
  /** More calls may have followed than the input shows. */
  isLowerBound: boolean;
  /** `callsAfter` × `savingPerCall` − `cost`. */
  net?: number;
  /** `not_yet`: short of breaking even, but `callsAfter` is a lower bound. `unknown` also if an unseen cache would undo `paid`. */
  verdict: 'paid' | 'not_yet' | 'did_not_pay' | 'unknown';
  /** The agent's model, where the input names it. */
  model?: string;
  /** Where the prices are from, if the unit is `usd`. */
  prices?: 'library' | 'flags';
  /** Whether the saved tokens would have been cache reads. `assumed`: the input does not show, so taken as not. */
  cache: 'used' | 'unused' | 'assumed';
}

export interface PayoffTotals {
  /** Applied compactions by verdict. Those without a pay-off are `unknown`. */
  verdicts: Record<Payoff['verdict'], number>;
  /** Sums over those with a `net`, each unit apart. */
  usd?: PayoffSum;
  tokens?: PayoffSum;
}

export interface PayoffSum {
  compactions: number;
  cost: number;
  saved: number;
  /** Medians of the calls needed to break even, and of those that followed. */
  breakEvenCalls?: number;
  callsAfter: number;
  isLowerBound: boolean;
  /** That of some of them is. */
  isSummarizerEstimated?: true;
  /** Some have `cache: 'assumed'`. */
  assumesNoCache?: true;
}

/** A summary that follows another within this many model calls is thrashing. */
export const THRASHING_CALLS = 2;

/** So is one that leaves more than this share of the context, if the one before it did too. */
export const THRASHING_SHARE_LEFT = 0.8;
