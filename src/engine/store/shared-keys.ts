// A shared store is asked twice for each step: once for ids, and once for manifests. So all that the step may look for
// has to be named beforehand, by what it observed alone.

import type { Hash, Manifest } from '../../model/manifest.js';
import type { Listing } from '../../model/shared-state.js';
import { wordsOfUnreadable } from '../locate/announced.js';
import { keyGroupsOf, lastReplyIn } from '../locate/history.js';
import { LONG_TAIL_LENGTH, localKeysOf, ownerKey } from '../locate/keys.js';
import { MAX_HEADING_LENGTH } from '../locate/quotes.js';
import { atEitherEnd } from '../locate/summary.js';
import { type Caller, type Clues, ownerOf } from '../observation.js';
import { isModelPart, isText, type SeenPart } from '../parts.js';
import { combine, hashOf } from '../text/hash.js';
import { phrasesIn, winnowed } from '../text/phrases.js';

export type Sought = Clues & { readonly caller?: Caller; readonly ids?: readonly string[] };

/** The keys under which the manifests of one step may be. */
export interface Search {
  /** Of manifests that it is known to need. */
  readonly ids: readonly string[];
  readonly owner: Hash | undefined;
  /** The most exacting first. */
  readonly history: readonly Hash[];
  /** Of replies that it may quote. */
  readonly quoted: readonly Hash[];
}

/** About how many keys are asked for of one text. */
const ANCHORS = { reply: 8, message: 32, end: 96 };
/** In phrases. A transcript has the newest reply near its end, and instructions their summary. */
const ENDS = [200, 2000];
const MAX_FETCHED = 32;
const MAX_RELATED = 4;

/**
 * In memory, a reply is sought at every word of a text. A shared store cannot be asked that often, so a text asks for the
 * smallest phrase of each of its stretches. That meets a reply's anchors wherever those span at least one stretch.
 */
const anchorsAmong = (phrases: Int32Array, count: number): Hash[] =>
  winnowed(phrases, Math.ceil((2 * phrases.length) / count));

const anchorsIn = (text: string, count: number): Hash[] => anchorsAmong(phrasesIn(text).phrases, count);

function anchorsNearEndOf(text: string): Hash[] {
  const { phrases } = phrasesIn(text);
  return ENDS.flatMap((length) => anchorsAmong(phrases.slice(-length), ANCHORS.end));
}

/** `isNew` tells whether this process meets a text for the first time: only then is its summariser sought. */
export function searchFor(clues: Sought, isNew: (text: Hash) => boolean): Search {
  const { origin, parts = [], caller, summary, bound, ids = [] } = clues;
  const owner = ownerOf(origin.conversation);
  const history = [...[...keyGroupsOf(clues)].flat(), ...(summary === undefined ? [] : [summary])];
  const texts = caller ? parts.filter(isText) : [];
  // A summary may be the same twice, but what follows it is not.
  const messages = atEitherEnd(
    texts.map((part, index) => ({ part, key: combine(part.hash, texts[index + 1]?.hash ?? 0) })),
  );
  // A summary opens a history, and a request to bring one up to date ends it.
  const mayQuote = (part: SeenPart, index: number): boolean =>
    index < 4 || !parts.some(isModelPart) || (part === parts.at(-1) && part.length > MAX_HEADING_LENGTH);
  // Most lines of the instructions never change.
  const lines = caller && isNew(caller.hash) ? caller.instructions().join('\n').split('\n') : [];
  const quoted = [
    ...messages.flatMap(({ part, key }, index) =>
      mayQuote(part, index) && isNew(key) ? anchorsIn(part.part.text, ANCHORS.message) : [],
    ),
    ...anchorsNearEndOf(lines.filter((line) => isNew(hashOf(line))).join('\n')),
    ...anchorsNearEndOf(parts.some(isModelPart) ? '' : texts.map(({ part }) => part.text).join('\n')),
    ...anchorsIn(lastReplyIn(parts), ANCHORS.reply),
    ...anchorsIn(wordsOfUnreadable(clues), ANCHORS.end),
  ];
  return {
    ids: bound === undefined ? ids : [bound, ...ids],
    owner: owner && ownerKey(owner.conversation),
    history,
    quoted: [...new Set(quoted)],
  };
}

export const keysOf = ({ owner, history, quoted }: Search): Hash[] => [
  ...(owner === undefined ? [] : [owner]),
  ...history,
  ...quoted,
];

/** The ids to fetch, the most wanted first. */
export function candidatesFor(search: Search, listed: (key: Hash) => Listing): string[] {
  const owned = search.owner === undefined ? [] : listed(search.owner).entries;
  const groups = search.history.map(listed).map(({ entries, isCrowded }) => (isCrowded ? [] : entries));
  // The most exacting key is that of the very next turn, and the others would only add strangers.
  const isDirect = Boolean(groups[0]?.length);
  const ids = new Set([...owned.slice(0, isDirect ? 2 : 2 * MAX_RELATED).flat(), ...search.ids]);
  for (const group of isDirect ? groups.slice(0, 1) : groups)
    if (ids.size < MAX_FETCHED) for (const id of group.flat()) ids.add(id);
  // A phrase that few histories end in says most.
  const quoted = search.quoted.map((key) => listed(key).entries).sort((one, other) => one.length - other.length);
  const entries = new Map(quoted.flatMap((each) => each.slice(0, MAX_RELATED)).map((entry) => [entry[0], entry]));
  return [...new Set([...ids, ...[...entries.values()].slice(0, MAX_FETCHED / 2).flat()])];
}

export function sharedKeysOf(manifest: Manifest | undefined): Hash[] {
  if (!manifest) return [];
  const marks = manifest.parts.slice(-LONG_TAIL_LENGTH).flatMap((part) => part.marks);
  const local = new Set([...localKeysOf(manifest), ...marks]);
  return manifest.keys.filter((key) => !local.has(key) || manifest.reply?.anchors.includes(key));
}

/** The manifests that a step reaches from this one, and that its own keys may not lead to. */
export function companionsOf({ id, waiting, sources = [] }: Manifest): string[] {
  const ids = [...(waiting ? [waiting.parent.id, ...waiting.summarizers] : []), ...sources];
  return [...new Set(ids)].filter((other) => other !== id);
}

/** Made of its content, so that it is the same in every process. */
export const idOfBranch = ({ root, revision, parts, caller }: Manifest): string =>
  parts.reduce((all, { hash }) => combine(all, hash), hashOf(`${root} ${revision} ${caller?.hash}`)).toString(36);
