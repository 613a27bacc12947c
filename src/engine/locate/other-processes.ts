// Whether other processes serve the same conversations. One turn that went unseen proves nothing, since an app may write
// replies itself. Many that differ, beside few that were seen, do.

import type { Hash, PartDigest } from '../../model/manifest.js';
import type { Clues } from '../observation.js';
import { isOpening, type SeenPart } from '../parts.js';
import type { ManifestReader } from '../store/store.js';
import { hashOf } from '../text/hash.js';
import { historiesOf } from './history.js';
import { type Match, skipsTurns } from './match.js';

const MIN_UNSEEN_REPLIES = 6;
/** Of two replicas, each misses as many turns as it sees. */
const MIN_UNSEEN_PER_SEEN = 2 / 3;
/** In characters. A shorter reply may be a stock one of the app's. */
const MIN_REPLY_LENGTH = 32;
const MAX_REMEMBERED = 1024;

export const OTHER_PROCESSES =
  'Many turns of these conversations were served elsewhere, so much of what they forget goes unreported. If several ' +
  'processes serve them, share what is remembered with the `state` option: see docs/replicas.md.';

const questionsIn = (parts: readonly Pick<PartDigest, 'kind'>[]): number =>
  parts.filter(({ kind }) => kind === 'user').length;

/** Replies from one template open with the same words. */
const templateOf = ({ part }: SeenPart): Hash =>
  hashOf((part.text.slice(0, 64).match(/\p{L}+/gu) ?? []).slice(0, 4).join(' '));

function remember(hashes: Set<Hash>, hash: Hash): void {
  if (hashes.size < MAX_REMEMBERED) hashes.add(hash);
}

/** Examples that are put before each question look like unseen turns, but are taken out again: a history is not. */
function mayHoldExamples({ manifest, fates }: Match, parts: readonly SeenPart[]): boolean {
  if (!fates.includes('removed')) return false;
  const lostOnlyHead = fates.lastIndexOf('removed') < fates.indexOf('kept');
  return !lostOnlyHead || questionsIn(parts) > questionsIn(manifest.parts);
}

/** Weighs the evidence of all that one process sees. */
export class OtherProcesses {
  /** The hashes of the instructions that have opened a conversation with no examples. */
  readonly #plainCallers = new Set<Hash>();
  /** The model may keep to a template too, and then each reply from it counts. */
  readonly #modelsTemplates = new Set<Hash>();
  readonly #counted = new Set<Hash>();
  #unseenReplies = 0;
  #seenTurns = 0;

  /** Notes one context before it is saved. `match` is the history that it continues. */
  areShownBy(store: ManifestReader, context: Clues, match: Match | undefined): boolean {
    const { parts = [], caller } = context;
    if (match?.manifest.reply && parts.at(-1)?.kind === 'user') this.#seenTurns++;
    if (!match && caller && parts.length > 0 && isOpening(parts)) remember(this.#plainCallers, caller.hash);

    const unseen = match ? addedSince(match, parts) : this.#inPlaceOfKnown(store, context);
    if (unseen.length === 0) return false;
    const replyAt = match?.manifest.reply?.at ?? Infinity;
    const seen = parts.findLast(({ kind }, index) => kind === 'reply' && (match?.origins[index] ?? -1) >= replyAt);
    if (seen) remember(this.#modelsTemplates, templateOf(seen));

    const isLikeModels = (reply: SeenPart): boolean => this.#modelsTemplates.has(templateOf(reply));
    // A reply that ends a request is the start of the next one, written by the app.
    const replies = unseen
      .slice(0, -1)
      .filter((each) => each.kind === 'reply' && (each.part.text.length >= MIN_REPLY_LENGTH || isLikeModels(each)));
    const newest = replies.at(-1);
    // Another agent of this process may have written it.
    if (newest === undefined || store.timesSaid(newest.hash) > 0) return false;
    for (const sample of new Set(replies.map((each) => (isLikeModels(each) ? each.hash : templateOf(each))))) {
      if (!this.#counted.has(sample)) this.#unseenReplies++;
      remember(this.#counted, sample);
    }
    return this.#unseenReplies >= Math.max(MIN_UNSEEN_REPLIES, MIN_UNSEEN_PER_SEEN * this.#seenTurns);
  }

  /** A short window may have moved past all that this process saw of a conversation. Only its id tells. */
  #inPlaceOfKnown(store: ManifestReader, context: Clues): readonly SeenPart[] {
    const { parts = [], caller } = context;
    if (!caller || !this.#plainCallers.has(caller.hash)) return [];
    // One exchange may be the last one in other words.
    if (parts.filter(({ kind }) => kind === 'reply').length < 2) return [];
    const isKnown = historiesOf(store, context).some((known) => known.reply && known.caller?.hash === caller.hash);
    return isKnown ? parts : [];
  }
}

function addedSince(match: Match, parts: readonly SeenPart[]): readonly SeenPart[] {
  const { holdsReply, end } = match;
  return holdsReply && skipsTurns(match) && !mayHoldExamples(match, parts) ? parts.slice(end) : [];
}
