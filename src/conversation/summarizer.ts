// A call that was shown a history, and whose reply then turns up in place of it, was that history's summariser.

import { hashOfText, isModelPart } from '../analysis/digest.js';
import { isFull, passageWith, visitOpenings } from '../analysis/openings.js';
import type { Manifest, PartDigest, ReplyDigest } from '../model/manifest.js';
import { ASKS_FOR_SUMMARY_KEY, branchPoints, keysAt, replyKey, tailKey } from './keys.js';
import type { ManifestReader } from './store.js';

/** An earlier call whose reply is in a text. */
export interface Quote {
  readonly call: Manifest & { readonly reply: ReplyDigest };
  /** Its reply, where that is there word for word; otherwise the message, or the lines of the instructions. */
  readonly text: string;
  readonly isWordForWord: boolean;
  /** How many of the reply's openings are there, and whether any is too long to be there by chance. */
  readonly hits: number;
  readonly isLong: boolean;
}

const MAX_CANDIDATES = 64;

/** The calls that a text quotes, the best quoted first. */
export function quotesIn(store: ManifestReader, text: string, isInstructions = false): Quote[] {
  const offsets = new Map<number, number>();
  const calls = new Map<string, Quote['call']>();
  visitOpenings(text, (opening, offset) => {
    if (offsets.has(opening)) return;
    const found = store.find(replyKey(opening), MAX_CANDIDATES);
    if (found.length > 0) offsets.set(opening, offset);
    for (const call of found) calls.set(call.id, call as Quote['call']);
  });
  const quotes = [...calls.values()].flatMap((call) => {
    const { openings, lead, at } = call.reply;
    const written = call.parts.slice(at).findLast(({ kind }) => kind === 'reply');
    const start = (offsets.get(openings[0] as number) ?? Number.NaN) - lead;
    const passage = start >= 0 ? text.slice(start, start + (written?.length ?? 0)) : '';
    const isWordForWord = hashOfText(passage, { role: 'assistant' }) === written?.hash;
    const there = openings.filter((opening) => offsets.has(opening));
    // Many replies open alike.
    if (!isWordForWord && there.length < Math.min(2, openings.length)) return [];
    const quoted = isWordForWord ? passage.trim() : (isInstructions && passageWith(openings, text)) || text;
    return { call, text: quoted, isWordForWord, hits: there.length, isLong: there.some(isFull) };
  });
  // Summaries open and close with stock phrases, so one that is there word for word rules out those that only resemble it.
  const exact = quotes.filter(({ isWordForWord }) => isWordForWord);
  const resembles = (quote: Quote): boolean => exact.some((other) => sharesOpening(quote, other));
  return [...exact, ...quotes.filter((quote) => !resembles(quote)).sort((one, other) => other.hits - one.hits)];
}

export const sharesOpening = (one: Quote, other: Quote): boolean =>
  one.call.reply.openings.some((opening) => other.call.reply.openings.includes(opening));

/** The latest calls that asked for a summary, newest first. */
export const summaryCallsIn = (store: ManifestReader): Manifest[] => store.find(ASKS_FOR_SUMMARY_KEY, MAX_CANDIDATES);

/** Tells whether a call was shown a part, as an item or as text. */
export function shownTo(store: ManifestReader, { id, parts, reply }: Manifest): (part: PartDigest) => boolean {
  const hashes = new Set(parts.slice(0, reply?.at).map(({ hash }) => hash));
  const openings = new Set(Array.from(store.shownTo(id) ?? []));
  return ({ hash, opening }) => hashes.has(hash) || openings.has(opening);
}

const isAsked = ({ call }: Quote): boolean => call.asks === 'summary';

/** Those of the quoted calls that were shown some of `parts`. Of several with the same reply, the one shown most. */
export function summarizersOf(store: ManifestReader, quotes: readonly Quote[], parts: readonly PartDigest[]): Quote[] {
  const rated = quotes
    .map((quote) => ({ quote, shown: parts.filter(shownTo(store, quote.call)).length }))
    .filter(({ shown }) => shown > 0)
    .sort(
      (one, other) =>
        +other.quote.isWordForWord - +one.quote.isWordForWord ||
        +isAsked(other.quote) - +isAsked(one.quote) ||
        other.shown - one.shown,
    );
  const found: Quote[] = [];
  for (const { quote } of rated) {
    // An ordinary turn was shown the history too, and a summary may take up its phrases.
    const isEcho = found.length > 0 && !isAsked(quote) && (!quote.isWordForWord || found.some(isAsked));
    if (!isEcho && !found.some((other) => sharesOpening(quote, other))) found.push(quote);
  }
  return found;
}

/** The histories whose last messages are in a text with these openings. */
export function historiesEndingIn(store: ManifestReader, openings: ArrayLike<number>): Manifest[] {
  const hits = new Map<string, { manifest: Manifest; count: number }>();
  for (const opening of new Set(Array.from(openings))) {
    for (const manifest of store.find(tailKey(opening), MAX_CANDIDATES))
      hits.set(manifest.id, { manifest, count: (hits.get(manifest.id)?.count ?? 0) + 1 });
  }
  return [...hits.values()].sort((one, other) => other.count - one.count).map(({ manifest }) => manifest);
}

/** The histories that a call may have been shown the end of. */
export function historiesShownTo(store: ManifestReader, call: Quote['call']): Manifest[] {
  const request = call.parts.slice(0, call.reply.at);
  const found = request.some(isModelPart)
    ? keysAt(request, branchPoints(request)[0] as number).flatMap((key) => store.find(key, MAX_CANDIDATES))
    : historiesEndingIn(store, store.shownTo(call.id) ?? []);
  return [...new Map(found.map((manifest) => [manifest.id, manifest])).values()];
}
