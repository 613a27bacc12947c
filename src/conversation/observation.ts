// What the steps from one manifest to the next are given, and what they give.

import type { CountTokens, SeenPart } from '../analysis/digest.js';
import { hashOf } from '../analysis/hash.js';
import type { Pin } from '../model/config.js';
import type { Item } from '../model/item.js';
import { MANIFEST_VERSION, type Manifest, type OwnerDigest } from '../model/manifest.js';
import type { ConversationRef, Origin } from '../model/observation.js';
import type { CompactionTokensSource } from '../semconv.js';
import type { Instructions } from './instructions.js';

/** All that a step needs beside its manifest and its observation, so that it reads no clock and no option itself. */
export interface Environment {
  readonly now: number;
  newId(): string;
  readonly countTokens: CountTokens;
  readonly tokensSource: CompactionTokensSource;
}

/** What may lead to a history. */
export interface Clues {
  readonly origin: Origin;
  /** Unknown where the server holds the history. */
  readonly parts: readonly SeenPart[] | undefined;
  /** The hash of the provider's compaction item that it carries. */
  readonly summary?: number | undefined;
  /** The id of the manifest that this run or connection was last seen on. */
  readonly bound?: string | undefined;
}

export interface RequestObservation extends Clues {
  /** With the instructions. Reading them all may be costly. */
  items(): readonly Item[];
  readonly list?: Manifest['list'];
  readonly instructions: Instructions;
  readonly pins: readonly Pin[];
  /** Whether a loss that nobody announced is to be told. */
  readonly infers: boolean;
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
    aliases: [],
    pins: [],
    summaries: [],
    forgotten: [],
  };
}
