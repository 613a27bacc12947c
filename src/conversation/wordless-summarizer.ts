// A summariser that gave no words leaves nothing to quote. It is known by what it was asked and shown.

import type { SeenPart } from '../analysis/digest.js';
import { valuesIn } from '../analysis/harm/unsummarized.js';
import { isFull, isScannedWhole, openingsIn } from '../analysis/openings.js';
import type { Manifest, PartDigest } from '../model/manifest.js';
import { mayBeSameOwner } from './observation.js';
import type { ManifestReader } from './store.js';
import { type Quote, shownTo, summaryCallsIn } from './summarizer.js';

/** A longer message may be a summary that the app got in another way. */
const MAX_HEADING_LENGTH = 200;
const MAX_WORDS = 64;

export const mayBeBareHeading = (text: string): boolean => text.length <= MAX_HEADING_LENGTH;

const wordsIn = (text: string): number[] => openingsIn((text.match(/\p{L}{4,}|\p{N}+/gu) ?? []).join('\n'));

/** A summary may come as a tool's arguments, which the app lays out as it likes. */
export function argumentWordsIn(reply: readonly SeenPart[]): number[] {
  const values = reply.flatMap(({ kind, part }) => (kind === 'call' ? valuesIn(part.text) : []));
  return [...new Set(wordsIn(values.join('\n')))].slice(0, MAX_WORDS);
}

/** Users share stock phrases, so no message may be missing that would have been found. */
function wasShownAll(store: ManifestReader, call: Manifest, gone: readonly PartDigest[]): boolean {
  const isShown = shownTo(store, call);
  const messages = gone.filter(({ kind }) => kind === 'user' || kind === 'reply');
  const isWhole = call.parts.every(({ length }) => isScannedWhole(length));
  const expected = isWhole ? messages : [...messages.slice(0, 1), ...messages.slice(1).slice(-3)];
  return (
    gone.filter(isShown).length >= Math.max(2, expected.length / 2) &&
    expected.every((part) => part.opening === 0 || !isFull(part.opening) || isShown(part))
  );
}

/** The latest call that was asked to summarise what is gone, if nothing of its reply is in the heading. */
export function wordlessSummarizerOf(
  store: ManifestReader,
  history: Manifest,
  gone: readonly PartDigest[],
  heading: string,
): Quote[] {
  if (!mayBeBareHeading(heading)) return [];
  const call = summaryCallsIn(store).find(
    (each) => mayBeSameOwner(each.owner, history.owner) && wasShownAll(store, each, gone),
  );
  const reply = call?.wordlessReply;
  if (!call || !reply || wordsIn(heading).some((word) => reply.openings.includes(word))) return [];
  // The user may ask for a summary too, and that question is a part of the history.
  const question = call.parts[reply.at - 1];
  if (history.parts.some(({ hash }) => hash === question?.hash) && call.root === history.root) return [];
  return [{ call: { ...call, reply }, text: '', isWordForWord: false, hits: 0, isLong: false }];
}
