// What the steps from one manifest to the next are given, and what they give.

import type { Pin } from '../model/config.js';
import type { Item, Passage } from '../model/item.js';
import {
  type Finding,
  type Hash,
  MANIFEST_VERSION,
  type Manifest,
  type OwnerDigest,
  type Setup,
} from '../model/manifest.js';
import type { CompactionFacts, ConversationRef, Origin } from '../model/observation.js';
import type { CompactionRecord } from '../model/record.js';
import type { CompactionItemType, CompactionTokensSource } from '../semconv.js';
import type { CountTokens, SeenPart } from './parts.js';
import { hashOf } from './text/hash.js';

/** All that a step needs beside the store and its observation, so that it reads no clock and no option itself. */
export interface Environment {
  readonly now: number;
  newId(): string;
  /** Gives NaN where the user's tokenizer fails. */
  readonly countTokens: CountTokens;
  readonly tokensSource: CompactionTokensSource;
  /** Only a listener is told which identifiers are lost, and it takes a search of the lost text to name them. */
  readonly hasListener: boolean;
}

/** What may lead to a history. */
export interface Clues {
  readonly origin: Origin;
  /** Unknown where the server holds the history. */
  readonly parts: readonly SeenPart[] | undefined;
  /** The hash of the provider's compaction item that it carries. */
  readonly summary?: Hash | undefined;
  /** Set where its history came as one text. */
  readonly labels?: Manifest['labels'];
  /** Set where the turns in that text cannot be told apart. */
  readonly isUnreadable?: boolean;
  /** The id of the manifest that this run or connection was last seen on. */
  readonly bound?: string | undefined;
  /** Absent from a list that a compactor is shown. */
  readonly caller?: Caller;
}

/** Who sends a request. */
export interface Caller {
  /** The instructions, and their texts. Reading them may be costly. */
  items(): readonly Item[];
  instructions(): readonly string[];
  /** Of those texts; 0 where there are none. */
  readonly hash: Hash;
  readonly setup: Setup;
}

export interface RequestObservation extends Clues {
  /** With the instructions, in no order. */
  context(): readonly Passage[];
  readonly caller: Caller;
  readonly pins: readonly Pin[];
  /** Whether a loss that nobody announced is to be told. */
  readonly infers: boolean;
}

/** Items that were removed, and are only counted: earlier requests lacked them too. */
export interface HiddenItems {
  readonly types: Readonly<Partial<Record<CompactionItemType | 'unknown', number>>>;
  /** NaN if unknown. */
  readonly tokens: number;
}

/** An announcement: all that the layers of one compaction told us, by the time it ended. */
export interface Ending {
  readonly outcome: CompactionRecord['outcome'];
  readonly facts: CompactionFacts;
  readonly before: readonly Item[] | undefined;
  /** What the context before held beside `before`. */
  readonly hidden?: HiddenItems | undefined;
  readonly after: readonly Item[] | undefined;
  /** What entered the history while it ran, and so is on neither side. */
  readonly appended?: readonly Item[] | undefined;
  /** Nothing was removed, whether or not the contexts are known. */
  readonly isUnchanged: boolean;
  /** All that speaks of a summariser is a model call in the user's own code, which may have had another purpose. */
  readonly assumesSummarizer?: boolean | undefined;
  /** The SDK or the user has said that there is a summariser, so an added message is its summary. */
  readonly isSummaryDeclared?: boolean | undefined;
  readonly skipReason?: string | undefined;
  readonly errorType?: string | undefined;
}

/** What any step gives. The observer saves it, and tells its findings. */
export interface Step {
  readonly manifest: Manifest;
  readonly findings: readonly Finding[];
  /** Other manifests that it has changed. */
  readonly others?: readonly Manifest[];
  /** Manifests that nothing will continue. */
  readonly retired?: readonly string[];
  /** What this history has newly said, for the tally. */
  readonly said?: readonly Hash[];
  /** The phrases of a reply, by which the stock ones in later replies are known. */
  readonly written?: Int32Array | undefined;
  /** The marks of the text of a request that may be showing a summariser a history. */
  readonly shown?: Int32Array | undefined;
}

const hashIfSet = (id: string | undefined): number | undefined => (id === undefined ? undefined : hashOf(id));

export const ownerOf = (ref: ConversationRef | undefined): OwnerDigest | undefined =>
  ref && {
    conversation: hashOf(ref.id),
    user: hashIfSet(ref.userId),
    app: hashIfSet(ref.appName),
    branch: hashIfSet(ref.branch),
  };

/** One layer may know an id where another does not. */
const mayBeSame = (one: number | undefined, other: number | undefined): boolean =>
  one === undefined || other === undefined || one === other;

export const mayBeSameOwner = (one: OwnerDigest | undefined, other: OwnerDigest | undefined): boolean =>
  !one ||
  !other ||
  (one.conversation === other.conversation &&
    mayBeSame(one.user, other.user) &&
    mayBeSame(one.app, other.app) &&
    mayBeSame(one.branch, other.branch));

export function newManifest(id: string, { conversation }: Origin): Manifest {
  return {
    version: MANIFEST_VERSION,
    id,
    revision: 0,
    root: id,
    owner: ownerOf(conversation),
    keys: [],
    source: 'decision',
    parts: [],
    calls: [],
    aliases: [],
    pins: [],
    summaries: [],
    forgotten: [],
  };
}
