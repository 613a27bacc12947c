import type { CompactionItemType } from '../semconv.js';
import type { TimeRange } from './item.js';
import type { ModelReply, TokenUsage } from './observation.js';
import type { CompactionKind, CompactionRecord } from './record.js';

/** 53 bits, of the whole of some content. */
export type Hash = number;

/** `user` and `reply` are what the user and the model wrote. */
export type DigestKind = 'user' | 'reply' | 'call' | 'result' | 'reasoning' | 'summary' | 'media' | 'other';

/**
 * One part of an item, without its content. Histories are compared part by part, since SDKs and APIs group the same
 * parts into different items.
 */
export interface PartDigest {
  readonly hash: Hash;
  readonly kind: DigestKind;
  /** Unknown for a shape that we cannot read. */
  readonly itemType: CompactionItemType | undefined;
  readonly startsItem: boolean;
  /** A short hash that pairs a call with its result; 0 on other parts. */
  readonly callId: number;
  /** A short hash of its first words or, for a call, of the tool and its arguments; 0 if it has none. */
  readonly opening: number;
  /** In characters, ciphertext and media included. It only tells whether a part has shrunk. */
  readonly length: number;
  /** NaN if unknown. */
  readonly tokens: number;
  /** Epoch milliseconds; NaN if it was not seen entering the history. */
  readonly seenAt: number;
  /** No request before the last one held it. */
  readonly isNew: boolean;
  /** It turned up among older parts, as a retrieved passage or a note does, and not at the end. */
  readonly isInserted: boolean;
  /** A transient compaction kept it, but it was already left out of the last request. */
  readonly isUnsent: boolean;
  /** It is what a compaction left of a longer part. */
  readonly isShortened: boolean;
  readonly holdsMedia: boolean;
  /** It has an id of OpenAI's, which ties reasoning to the part that follows it. */
  readonly isStored: boolean;
  /** Hashes, as UTF-16 code units: of a result's blocks, or of the identifiers that a user's message, a call or a summary has. */
  readonly sketch: string;
}

export interface InstructionsDigest {
  /** 0 where there are none. */
  readonly hash: Hash;
  /** Hashes of word pairs from either end. */
  readonly sketch: readonly number[];
  /** Of the model's name and the tools' names. */
  readonly setup: Hash;
  /** They changed between the last two requests, so another change is no sign of another caller. */
  readonly isChanging: boolean;
  /** How many messages they are, and their characters. */
  readonly count: number;
  readonly length: number;
  /** One of them has gone, and no compaction has told of it yet. */
  readonly hasLostOne: boolean;
}

/** What lets a reply be recognised as a summary, should it turn up in another request. */
export interface ReplyDigest {
  /** The index of its first part. */
  readonly at: number;
  readonly openings: readonly number[];
  /** How far into its text the first of those is. */
  readonly lead: number;
  readonly model?: string | undefined;
  readonly usage?: TokenUsage | undefined;
  readonly ending?: ModelReply['ending'];
}

/** A summary that we saw being made. Nothing in it tells its size when encrypted, or what time it covers. */
export interface KnownSummary {
  readonly hash: Hash;
  readonly compactionId: string;
  readonly tokens?: number | undefined;
  readonly range: TimeRange;
  /** Set while it stands in the instructions, where it has no part of its own. */
  readonly openings?: readonly number[] | undefined;
}

export interface LastCompaction {
  readonly id: string;
  readonly kind: CompactionKind;
  readonly isInferred?: boolean | undefined;
  /** Model calls since; absent once one may have gone unseen. */
  readonly calls?: number | undefined;
  /** The answered calls that ran on its context. */
  readonly callsServed: number;
  /** The tokens that it freed, by our count. Set only where the provider's counts either side can be compared. */
  readonly freed?: number | undefined;
  /** The provider has refused the first request on its context. */
  readonly wasRefused?: boolean | undefined;
  /** It left out instructions, as the next one will too if it is transient. */
  readonly dropsInstructions?: boolean | undefined;
  /** No call on its context has been answered yet. */
  readonly awaitsNextCall: boolean;
  /** The history has gone on from what it left. */
  readonly isInForce: boolean;
  /** Where it came in a reply, the number of parts of that request. To send that again is a retry, and no fault. */
  readonly requestLength?: number | undefined;
  /** Some of what it removed, of which the context that it left has no equal. */
  readonly removedSample: readonly Hash[];
}

export type PinFate = 'kept' | 'reworded' | 'lost';

/** What one compaction took that may be asked for again. */
export interface Forgotten {
  readonly compaction: string;
  /** Of tool results, oldest first. */
  readonly sketches: readonly string[];
  /** Short hashes of those that the user had given. */
  readonly identifiers: readonly number[];
}

/** The input tokens of the last answered call, by the provider's count. */
export interface ProviderCount {
  readonly input: number;
  /** The tokens that have been appended since, by ours. NaN if unknown. */
  readonly added: number;
}

/** A run of skipped compactions. */
export interface Skips {
  readonly compactor: string;
  readonly count: number;
  readonly size: number;
}

/** A loss shown by a request that may be a side call. It is told only if the history goes on from that request. */
export interface UnconfirmedCompaction {
  readonly record: CompactionRecord;
  readonly time: number;
  readonly lostPins: readonly Hash[];
  readonly rewordedPins: readonly Hash[];
  /** The history as it was. If that has gone on instead, the request was a side call. */
  readonly parent: Pick<Manifest, 'id' | 'revision'>;
  /** The ids of its summarisers' manifests. */
  readonly summarizers: readonly string[];
}

/** Hashes of a conversation's ids. */
export interface OwnerDigest {
  readonly conversation: Hash;
  readonly user?: Hash | undefined;
  readonly app?: Hash | undefined;
  readonly branch?: Hash | undefined;
}

export const MANIFEST_VERSION = 1;

/** What is remembered of one history: its last request and reply, and its past. Plain data, with no content. */
export interface Manifest {
  readonly version: typeof MANIFEST_VERSION;
  readonly id: string;
  readonly revision: number;
  /** The id of the first manifest of this history, which its branches share. */
  readonly root: string;
  readonly owner?: OwnerDigest | undefined;
  /** What it can be found by. */
  readonly keys: readonly Hash[];
  /**
   * What showed us the parts. Only a request says what the model was really sent: a `decision` is the list that a
   * compactor was shown or left. After an `unseen` change, such as a compaction with no known result, they are stale.
   */
  readonly source: 'request' | 'decision' | 'unseen';
  readonly parts: readonly PartDigest[];
  /** Under a transient compaction, the first part of the list that the app keeps. */
  readonly hiddenHead?: Hash | undefined;
  /** The last request's list as it went over the wire: its key, how many parts it has, and the hash of its instructions. */
  readonly list?: { readonly key: Hash; readonly parts: number; readonly instructions: Hash } | undefined;
  /** Unknown until a request has been seen. */
  readonly instructions?: InstructionsDigest | undefined;
  /** How the last request ended. `unknown` covers one in flight, and a reply that we could not read. */
  readonly ending?: 'replied' | 'failed' | 'unknown' | undefined;
  readonly reply?: ReplyDigest | undefined;
  /** Set where it asked for a summary and got no text. The openings are of single words in a tool's arguments. */
  readonly wordlessReply?: ReplyDigest | undefined;
  /** What its last question asked for, where that was not to go on with the conversation. */
  readonly asks?: 'summary' | 'about conversation' | undefined;
  /** Other hashes under which a part may come back, such as a reference to it, each with the part's own. */
  readonly aliases: readonly (readonly [alias: Hash, hash: Hash])[];
  /** Of the id of the last reply, which a request follows where the server holds the history. */
  readonly handle?: Hash | undefined;
  /** For each pin that was looked for, how the context holds it. */
  readonly pins: readonly (readonly [pin: Hash, fate: PinFate])[];
  readonly summaries: readonly KnownSummary[];
  readonly last?: LastCompaction | undefined;
  /** Oldest first. */
  readonly forgotten: readonly Forgotten[];
  readonly counted?: ProviderCount | undefined;
  /** The provider refused its last request as too long. */
  readonly hasOverflowed?: boolean | undefined;
  readonly skips?: Skips | undefined;
  readonly unconfirmed?: UnconfirmedCompaction | undefined;
}
