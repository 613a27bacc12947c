import type { CompactionInstrumentationConfig } from '../config.js';
import type { History } from '../items/history.js';
import type { Item } from '../items/item.js';
import type {
  CompactionEffect,
  CompactionFramework,
  CompactionSkipReason,
  CompactionStrategy,
  CompactionTrigger,
} from '../semconv.js';

/** A session id may be unique only within its app and user. */
export interface ConversationRef {
  readonly id: string;
  readonly userId?: string | undefined;
  readonly appName?: string | undefined;
  /** Tells apart the histories inside one conversation, such as a sub-agent's. It is no part of the archive's scope. */
  readonly branch?: string | undefined;
  /** It was named for a stretch of code, in which other histories may be sent too. */
  readonly isShared?: boolean | undefined;
}

/** Whose context it is. */
export interface Origin {
  readonly framework?: CompactionFramework | undefined;
  /** By default that of the model call further out, or else of `withConversation`. */
  readonly conversation?: ConversationRef | undefined;
  readonly agentName?: string | undefined;
  /** Where there may be no id: an object that lasts as long as one run or connection, to keep its state by. */
  readonly thread?: object | undefined;
  /** An object that a run shares with the runs nested in it, which then have its owner. By default, `thread`. */
  readonly run?: object | undefined;
  /** Its run has just been handed to another agent, so other instructions are no sign of another history. */
  readonly followsHandoff?: boolean | undefined;
  /** The id of the reply that this continues, where the server holds the history. */
  readonly follows?: string | undefined;
}

/** A provider's bill for one call. */
export interface TokenUsage {
  /** Cached tokens included. */
  readonly inputTokens?: number | undefined;
  readonly outputTokens?: number | undefined;
  readonly cacheReadTokens?: number | undefined;
  readonly cacheWriteTokens?: number | undefined;
}

/** What an adapter knows of a compaction, apart from the items. Leave out whatever the SDK does not tell. */
export interface CompactionFacts extends Origin {
  readonly trigger?: CompactionTrigger | undefined;
  readonly tokenThreshold?: number | undefined;
  readonly itemThreshold?: number | undefined;
  /** Worked out from what changed, if left out. */
  readonly strategy?: CompactionStrategy | undefined;
  readonly effect?: CompactionEffect | undefined;
  readonly summarizerModel?: string | undefined;
  readonly summarizerType?: string | undefined;
  readonly summarizerUsage?: TokenUsage | undefined;
  /** The text of the summariser's request. By default, that of the model calls made inside `run`. */
  readonly summarizerInput?: string | undefined;
  /** What the model calls made inside `run` wrote. */
  readonly summarizerReplies?: readonly string[] | undefined;
  /** Also where the SDK hides it. By default, whether the last model call made inside `run` failed. */
  readonly summarizerFailed?: boolean | undefined;
  /** For a failed write that is known not to have been undone, where what it left cannot be read. */
  readonly historyLost?: boolean | undefined;
  /** The new summary, where the contexts either side are unknown. */
  readonly summary?: Item | undefined;
  /** Only if the provider reported these very quantities, never a bill. They replace our own count of both. */
  readonly providerTokens?: { readonly before?: number | undefined; readonly after?: number | undefined } | undefined;
  /** Epoch milliseconds, where it began before it was seen. */
  readonly startTime?: number | undefined;
  /** The provider did not announce it. */
  readonly inferred?: true | undefined;
}

export interface ModelRequest extends Origin {
  readonly model?: string | undefined;
  /** What the model reads, so from the last compaction item on. Left out where the server holds part of it. */
  readonly history?: History | undefined;
  /** Instructions that are sent beside the history, as text or content blocks. */
  readonly instructions?: unknown;
  /** The names of the tools that it offers. */
  readonly tools?: readonly string[] | undefined;
  /** Middleware may yet edit it, so a layer further down, if there is one, knows better what was sent. */
  readonly mayBeEdited?: boolean | undefined;
  /** The provider's compaction item that it carries, which links it to that compaction even without an id. */
  readonly summary?: Item | undefined;
  /** This layer reports the compactions in the reply itself; those of a client below it only add their facts. */
  readonly reportsCompactions?: boolean | undefined;
}

export interface ModelReply {
  readonly model?: string | undefined;
  /** Its input is what the model read of this request. */
  readonly usage?: TokenUsage | undefined;
  /** The id by which a later request may follow it. */
  readonly handle?: string | undefined;
  /** Why the model stopped. */
  readonly ending?: 'complete' | 'length' | 'filtered' | 'tool_call' | undefined;
  /** What the model said. */
  readonly output?: History | undefined;
  /** Summaries that it gave twice, under different ciphertexts. A later request may carry either. */
  readonly repeatedSummaries?: readonly (readonly [first: Item, again: Item])[] | undefined;
}

/**
 * One request to a model. Inside a compaction's `run` it is the summariser's, and gives the model and the bill. Inside
 * another call's `run` it is that same call, seen further down. No method throws.
 */
export interface ModelCall {
  /** Runs the request, so that the layers below know of it. Tools must not run in here. */
  run<Result>(work: () => Result): Result;
  /**
   * A compaction that the provider may have made in this call; its origin and its span's parent are the call's.
   * `precedesReply`: the reply was written on the compacted context. End it before the call.
   */
  evaluate(facts: CompactionFacts, options?: { readonly precedesReply?: boolean }): Compaction;
  /** Also for a stream that was left early, with whatever is known by then. */
  replied(reply: ModelReply): void;
  failed(): void;
  /** What answered was no model. */
  dismiss(): void;
}

/**
 * One consultation of a compactor. It has no span until it starts; ending it in any way but `decline` starts it.
 * It ends once: later calls do nothing. No method throws.
 *
 * Inside another's `run` it is an inner layer of the same compaction: it makes no span and counts nothing, and what it
 * knows fills the gaps of the outer one.
 */
export interface Compaction {
  /** The trigger said yes: opens the span and tells `onCompactionStart`. */
  start(): void;
  /** Runs the host's code as part of this compaction. Once started, its span is the active one in there. */
  run<Result>(work: () => Result): Result;
  /** Adds facts; they replace earlier ones. */
  learn(facts: CompactionFacts): void;
  /** What the model would be sent without this compaction. Give it before the SDK edits anything. */
  setBefore(items: readonly Item[]): void;
  /** What entered the history while it ran. These follow both contexts and are in neither: only their times are kept. */
  setAppended(items: readonly Item[]): void;
  /**
   * Call it before the SDK destroys history, and make the SDK wait for the promise, if there is one: it archives what
   * `after` lacks, in bounded time, and never rejects. Give `[]` if what will be left is not known yet, and
   * `stored` if the store holds other items than `setBefore` was given. What `after` lacks of those stays archived
   * however the compaction ends, until another call with `stored` corrects it.
   */
  preserve(after: readonly Item[], stored?: readonly Item[]): Promise<unknown> | undefined;
  /** Whether there is an archive, for an adapter whose `after` is costly to foresee. */
  readonly isArchiving: boolean;
  /** The trigger said "not yet". */
  decline(): void;
  /** Ends one that has not started and counts nothing: what it decided cannot be told yet. */
  dismiss(): void;
  /**
   * `after` is what the model is sent now, if known. If nothing changed, it is `skipped` if it had started and
   * `declined` if not.
   */
  apply(after?: readonly Item[]): void;
  skip(reason?: CompactionSkipReason | (string & {})): void;
  /** By default nothing was removed. Give `left` if a write failed halfway: what is there now, or `'unknown'`. */
  fail(error: unknown, left?: readonly Item[] | 'unknown'): void;
  /**
   * For a layer that cannot see what happened in its `run`: ends as an inner layer ended, or, if there was none, as
   * `otherwise` says.
   */
  conclude(otherwise: () => void): void;
}

/** All that an adapter may tell the core. It knows nothing of spans or metrics. No method throws. */
export interface Reporter {
  /** A compactor is about to be consulted. Cheap: nothing is read until it starts. */
  evaluate(facts: CompactionFacts): Compaction;
  /** A model is about to be called. Its history is read before this returns. */
  modelCall(request: ModelRequest): ModelCall;
  /**
   * Offers the active span as the inference span of the model call in whose `run` this is. `modelCall` does so itself;
   * this is for a span that starts further down. A span that is no inference span is left alone.
   */
  noteActiveSpan(): void;
  /** Whether a layer further out has the history of the model call under way, and will read its reply. */
  readonly isReportingCall: boolean;
  /** The value of an option that switches an adapter's behaviour. */
  option<Name extends 'infer' | 'inferGeminiLive'>(name: Name): CompactionInstrumentationConfig[Name];
  /** The SDK is there but cannot be observed. Said once, visibly; the message names the remedy. */
  cannotInstrument(message: string): void;
}
