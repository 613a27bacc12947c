// What adapters observe: whose context it is, a request with its reply, and the facts of a compaction.

import type { CompactionEffect, CompactionFramework, CompactionStrategy, CompactionTrigger } from '../semconv.js';
import type { History, Item } from './item.js';

/** A session id may be unique only within its app and user. */
export interface ConversationRef {
  readonly id: string;
  readonly userId?: string | undefined;
  readonly appName?: string | undefined;
  /** Tells apart the histories inside one conversation, such as a sub-agent's. It is no part of the archive's scope. */
  readonly branch?: string | undefined;
  /** From `setOwner`, whose id takes the place of an SDK's own. */
  readonly overridesSdk?: true;
  /** Its list has grown since the app named it. */
  readonly wasNamedEarlier?: true;
}

export const isSameOwner = (one: ConversationRef, other: ConversationRef): boolean =>
  one.id === other.id && one.userId === other.userId;

/** Whose context it is. */
export interface Origin {
  readonly framework?: CompactionFramework | undefined;
  /** Its sure owner: an adapter gives the SDK's own ids, and the observer adds what the app has named. */
  readonly conversation?: ConversationRef | undefined;
  /** Set by the observer: the owner that the app gave, where that is sure. */
  readonly namedBy?: ConversationRef | undefined;
  /** Set by the observer: the `withConversation` of the async context. It is for telemetry, and may be another's. */
  readonly label?: ConversationRef | undefined;
  /** Set by the observer: the app names its users' conversations, and whose this is is not sure. */
  readonly isUnowned?: boolean | undefined;
  readonly agentName?: string | undefined;
  /** Where there may be no id: an object that lasts as long as one run or connection, to keep its state by. */
  readonly thread?: object | undefined;
  /** What `beginRun` or `setOwner` was given, whose owner it has. By default, `thread`. */
  readonly run?: object | undefined;
  /** Its run has just been handed to another agent, so other instructions are no sign of another history. */
  readonly followsHandoff?: boolean | undefined;
  /** The call is known to be a turn of its conversation, and no side call, whatever its model. */
  readonly isTurn?: boolean | undefined;
  /** The id of the reply that this continues, where the server holds the history. */
  readonly follows?: string | undefined;
}

/** Whose it is in telemetry. */
export const shownOwnerOf = ({ conversation, label }: Origin): ConversationRef | undefined => conversation ?? label;

/** A provider's token counts for one call. */
export interface TokenUsage {
  /** Cached tokens included. */
  readonly inputTokens?: number | undefined;
  readonly outputTokens?: number | undefined;
  readonly cacheReadTokens?: number | undefined;
  readonly cacheWriteTokens?: number | undefined;
  /** Those of the cache writes that last an hour, which cost more. */
  readonly hourCacheWriteTokens?: number | undefined;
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
  /** Why the last of them stopped. */
  readonly summarizerEnding?: ModelReply['ending'];
  /** The arguments of the tools that the last of them called, which may be a summary in a structured form. */
  readonly summarizerToolInput?: string | undefined;
  /** Also where the SDK hides it. By default, whether the last model call made inside `run` failed. */
  readonly summarizerFailed?: boolean | undefined;
  /** For a failed write that is known not to have been undone, where what it left cannot be read. */
  readonly historyLost?: boolean | undefined;
  /** Something that the SDK keeps to itself, such as a local approval, lost its partner. */
  readonly breaksUnsentPair?: boolean | undefined;
  /** The new summary, where the contexts either side are unknown. */
  readonly summary?: Item | undefined;
  /** Only if the provider reported these very quantities, never a call's usage. They replace our own count of both. */
  readonly providerTokens?: { readonly before?: number | undefined; readonly after?: number | undefined } | undefined;
  /** The agent's own id for it, where it may be reported again from the agent's files. */
  readonly sourceId?: string | undefined;
  /** Epoch milliseconds, where it began before it was seen. */
  readonly startTime?: number | undefined;
  /** The provider did not announce it. */
  readonly inferred?: true | undefined;
}

export interface ModelRequest extends Origin {
  readonly model?: string | undefined;
  /** The host that it goes to, or a transcript's name for it. */
  readonly provider?: string | undefined;
  /** What the model reads, so from the last compaction item on. Left out where the server holds part of it. */
  readonly history?: History | undefined;
  /** Instructions that are sent beside the history, as text or content blocks. */
  readonly instructions?: unknown;
  /** Where it is seen, if that is below a framework. */
  readonly layer?: 'client' | 'wire' | 'socket' | undefined;
  /** It is read from a transcript, so no other layer sees it. */
  readonly isPast?: boolean | undefined;
  /** Tells the wire formats apart, where the request is in one. */
  readonly api?: string | undefined;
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
  /** It is a summary that the app asked the provider for. */
  readonly isAskedSummary?: boolean | undefined;
  /** Summaries that it gave twice, under different ciphertexts. A later request may carry either. */
  readonly repeatedSummaries?: readonly (readonly [first: Item, again: Item])[] | undefined;
}
