import type { CompactionItemType, CompactionMissType, CompactionWarning } from '../semconv.js';
import type { TimeRange } from './item.js';
import type { ModelReply, TokenUsage } from './observation.js';
import type { CompactionKind, CompactionRecord } from './record.js';

/** 53 bits, of the whole of some content. */
export type Hash = number;

/** `user` and `reply` are what the user and the model wrote. */
export const DIGEST_KINDS = ['user', 'reply', 'call', 'result', 'reasoning', 'summary', 'media', 'other'] as const;
export type DigestKind = (typeof DIGEST_KINDS)[number];

/**
 * One part of an item, without its content. Histories are compared part by part, since SDKs and APIs group the same
 * parts into different items.
 */
export interface PartDigest {
  /** Of what it says. No id is in it. */
  readonly hash: Hash;
  readonly kind: DigestKind;
  /** Unknown for a shape that we cannot read. */
  readonly itemType: CompactionItemType | undefined;
  /** A short hash that pairs a call with its result; 0 on other parts. */
  readonly callId: number;
  /** Hashes of a few of its phrases, from its opening on. They find it inside another text. A reply's are rare ones. */
  readonly marks: readonly number[];
  /** Its characters, without white space. Ciphertext and media count, so it only tells whether a part has shrunk. */
  readonly length: number;
  /** NaN if unknown. */
  readonly tokens: number;
  /** Epoch milliseconds; NaN if it was not seen entering the history. */
  readonly seenAt: number;
  readonly startsItem: boolean;
  /** It has outlasted the turn that it came with, which a retrieved passage or a reminder does not. */
  readonly isSettled: boolean;
  /** It turned up among older parts, and not at the end. */
  readonly isInserted: boolean;
  /** The app's list has it, but the last request left it out. */
  readonly isUnsent: boolean;
  /** It is what a compaction left of a longer part. */
  readonly isShortened: boolean;
  /** The summary beside it speaks for it, so the next summariser need not be shown it. */
  readonly isSummarized: boolean;
  readonly holdsMedia: boolean;
  /** It holds something that `tokens` leaves out, such as media or encrypted reasoning. */
  readonly isUnsized: boolean;
  /** Its shape is none that we know, so it may hold anything. */
  readonly isUnread: boolean;
  /** It has an id of OpenAI's, which ties reasoning to the part that follows it. */
  readonly isStored: boolean;
  /** Hashes, as UTF-16 code units: of a result's blocks, or of the identifiers that a user's message, a call or a summary has. */
  readonly sketch: string;
}

/** Hashes of the names of these; 0 where there is none. */
export interface Setup {
  readonly api: Hash;
  readonly model: Hash;
  readonly tools: Hash;
}

/** Who sends a history: a title, a guard or a sub-agent has instructions and tools of its own. */
export interface CallerDigest {
  /** Of the instructions; 0 where there are none. */
  readonly hash: Hash;
  /** Hashes of word pairs from either end of them. */
  readonly sketch: readonly number[];
  readonly setup: Setup;
  /** The instructions changed between the last two requests, so another change is no sign of another caller. */
  readonly isChanging: boolean;
  /** Their words have changed at some time, as a memory in them does. The steps of one turn and its side calls hide that. */
  readonly varies?: boolean | undefined;
  /** How many messages they are, and their characters. */
  readonly count: number;
  readonly length: number;
  /** One of them has gone, and no compaction has told of it yet. */
  readonly hasLostOne: boolean;
}

/** An agent that takes turns with others on one list, as of its last request. */
export interface Speaker {
  readonly caller: CallerDigest;
  /** Of its last reply. */
  readonly reply: Hash;
  /** It has been shown more or less of the list than this history has, and so has one of its own. */
  readonly isApart: boolean;
}

/** An answered call. Any may turn out to have been a summariser's. */
export interface AnsweredCall {
  /** Of its reply's text, or else of the reply's last part; 0 for an empty reply. */
  readonly hash: Hash;
  /** Epoch milliseconds. */
  readonly sentAt: number;
  readonly model?: string | undefined;
  readonly usage?: TokenUsage | undefined;
  readonly ending?: ModelReply['ending'];
  readonly isAskedSummary?: boolean | undefined;
  /** As in `Setup`. */
  readonly tools?: Hash | undefined;
}

/** What finds the last reply again, should it turn up inside another text. */
export interface ReplyDigest {
  /** The index of its first part. */
  readonly at: number;
  /** Rare phrases from all along its text. It has none if it is too short to tell apart. */
  readonly phrases: readonly number[];
  /** Those of them that it is filed under. */
  readonly anchors: readonly number[];
  /** The first phrase, how far into the text that is, and the text's length: enough to cut it out of another. */
  readonly first: number;
  readonly lead: number;
  readonly length: number;
  /** The last phrase, which shows where it ends if it is sent back in pieces. */
  readonly last?: number | undefined;
  /** The share of its phrases that are in a tagged block in front of the rest. An app may keep only the rest. */
  readonly thoughts?: number | undefined;
}

/** A summary that we saw being made. Nothing in it tells its size when encrypted, or what time it covers. */
export interface KnownSummary {
  readonly hash: Hash;
  readonly compactionId: string;
  readonly tokens?: number | undefined;
  readonly range: TimeRange;
  /** The first and the last message that it stands for. A summariser that is shown those need not be shown it. */
  readonly ends?:
    | readonly Pick<PartDigest, 'hash' | 'kind' | 'callId' | 'startsItem' | 'length' | 'marks'>[]
    | undefined;
  /** Its summariser gave nothing, so it is the app's heading alone. */
  readonly isEmpty?: boolean | undefined;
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

/** How a context holds a pin. `giver` is the hash of the part or the instructions that it came with, where that is known. */
export type NotedPin = readonly [pin: Hash, fate: PinFate, giver?: Hash];

/** What one compaction took that may be asked for again. */
export interface Forgotten {
  readonly compaction: string;
  /** Of tool results, oldest first. */
  readonly sketches: readonly string[];
  /** Short hashes of those that the user had given. */
  readonly identifiers: readonly number[];
  /** The `callId`s of tool calls, whose answers may yet come. */
  readonly calls: readonly number[];
}

/** The input tokens of the last answered call, by the provider's count. */
export interface ProviderCount {
  readonly input: number;
  /** The tokens that have been appended since, by ours. NaN if unknown. */
  readonly added: number;
  /** The provider's count when it last rose with the history, our size of that request, and how often it has risen. */
  readonly peak: readonly [input: number, size: number, rises: number];
}

/** A run of skipped compactions. */
export interface Skips {
  readonly compactor: string;
  readonly count: number;
  readonly size: number;
}

/** Something that a compaction took was needed again. */
export interface Miss {
  readonly type: 'miss';
  readonly missType: CompactionMissType;
  readonly compactionId: string;
  readonly toolName?: string | undefined;
  readonly refetchedTokens?: number | undefined;
  /** Of what was brought back, whichever call brought it. */
  readonly hash?: Hash;
  /** The short hashes of those that the user gave again. */
  readonly identifiers?: readonly number[];
}

/** What a call shows of a compaction before it. */
export interface NextCall {
  readonly type: 'next_call';
  readonly compactionId: string;
  readonly usage: TokenUsage | undefined;
  /** The input tokens that it would have had without the compaction. */
  readonly uncompactedTokens?: number | undefined;
  /** What this call shows to be wrong. One that the compaction's record has is not given again. */
  readonly warnings: readonly CompactionWarning[];
  /** Of the compaction, for the counter of warnings. */
  readonly kind: CompactionKind | undefined;
  /** Where the fault shows later: the answered calls that ran on the compacted context. */
  readonly callsServed?: number | undefined;
}

export type Finding = Miss | NextCall;

/** A cut that may be a side call's. It is told only if the history that it was cut from does not go on. */
export interface WaitingCut {
  /** Without content and ids. */
  readonly record: CompactionRecord;
  /** Epoch milliseconds. */
  readonly time: number;
  readonly lostPins: readonly Hash[];
  readonly rewordedPins: readonly Hash[];
  /** The history as it was. */
  readonly parent: Pick<Manifest, 'id' | 'revision'>;
  /** The ids of its summarisers' manifests. */
  readonly summarizers: readonly string[];
  /** Another caller made it, which may be a judge or a sub-agent. It counts only if it goes on. */
  readonly isAnothers?: boolean | undefined;
  /** What the cut request and its reply showed, which shares its fate. */
  readonly findings: readonly Finding[];
}

/** Hashes of a conversation's ids. */
export interface OwnerDigest {
  readonly conversation: Hash;
  readonly user?: Hash | undefined;
  readonly app?: Hash | undefined;
  readonly branch?: Hash | undefined;
}

/** Of the words in front of each turn, where a history is sent as one text. */
export type Labels = readonly [user: Hash, reply: Hash];

export const MANIFEST_VERSION = 2;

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
  /** The summary that stands in the instructions. */
  readonly standing?: PartDigest | undefined;
  /** Under a transient compaction, the first part of the list that the app keeps. */
  readonly hiddenHead?: Hash | undefined;
  /** Unknown until a request has been seen. */
  readonly caller?: CallerDigest | undefined;
  /** The other agents whose turns it has had, the latest last. */
  readonly speakers?: readonly Speaker[] | undefined;
  /** Its last reply but one did not come back, as a router's never do. Absent until that shows, and after one exception. */
  readonly dropsReplies?: boolean | undefined;
  /** A user's text has been seen to last just one turn, or to come back without its passages. */
  readonly hasNotes?: boolean | undefined;
  /** `many` where it has been seen to have more than these two, and so is not read. */
  readonly labels?: Labels | 'many' | undefined;
  /** How the last request ended. `unknown` covers one in flight, and a reply that we could not read. */
  readonly ending?: 'replied' | 'failed' | 'unknown' | undefined;
  /** Epoch milliseconds at which it was sent, if it failed. */
  readonly failedAt?: number | undefined;
  readonly reply?: ReplyDigest | undefined;
  /** The last few, oldest first. */
  readonly calls: readonly AnsweredCall[];
  /** Set where the last request was no plain turn: the ids of the manifests whose last words it was shown. */
  readonly sources?: readonly string[] | undefined;
  /** Other hashes under which a part may come back, such as a reference to it, each with the part's own. */
  readonly aliases: readonly (readonly [alias: Hash, hash: Hash])[];
  /** Of the id of the last reply, which a request follows where the server holds the history. */
  readonly handle?: Hash | undefined;
  readonly pins: readonly NotedPin[];
  readonly summaries: readonly KnownSummary[];
  readonly last?: LastCompaction | undefined;
  /** Oldest first. */
  readonly forgotten: readonly Forgotten[];
  /** A sketch of the hashes of the last parts that inferred cuts removed, which a window may send again. */
  readonly dropped?: string | undefined;
  readonly counted?: ProviderCount | undefined;
  /** The provider refused its last request as too long. */
  readonly hasOverflowed?: boolean | undefined;
  readonly skips?: Skips | undefined;
  readonly waiting?: WaitingCut | undefined;
}
