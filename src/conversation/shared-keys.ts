// A shared store is asked twice for each step: once for ids, and once for manifests. So all that the step may look for
// has to be named beforehand, by what it observed alone.

import { isModelPart, type SeenPart } from '../analysis/digest.js';
import { combine, hashOf } from '../analysis/hash.js';
import type { Hash, Manifest } from '../model/manifest.js';
import type { Listing } from '../model/shared-state.js';
import { anchorsIn } from './anchors.js';
import { asksForSummary, type Instructions } from './instructions.js';
import { localKeysOf, ownerKey } from './keys.js';
import { keyGroupsOf } from './match.js';
import { type Clues, ownerOf } from './observation.js';
import type { ManifestReader } from './store.js';
import { historiesShownTo, type Quote, summaryCallsIn } from './summarizer.js';

export type Sought = Clues & { readonly instructions?: Instructions };

/** The keys under which the manifests of one step may be. */
export interface Search {
  readonly bound: string | undefined;
  readonly owner: Hash | undefined;
  /** The most exacting first. */
  readonly history: readonly Hash[];
  /** Of replies that it may quote. */
  readonly quoted: readonly Hash[];
}

/** A summary stands at the head of a context. */
const HEAD = 4;
const ANCHORS = { message: 12, instructions: 64, transcript: 512 };
/** A transcript has the newest reply near its end. In characters. */
const TRANSCRIPT_END = 12_000;
const INSTRUCTIONS_END = 1000;
const MAX_FETCHED = 32;
const MAX_RELATED = 4;

/** `isNew` tells whether this process meets a text for the first time: only then is its summariser sought. */
export function searchFor(clues: Sought, isNew: (text: Hash) => boolean): Search {
  const { origin, parts = [], instructions, summary, bound } = clues;
  const owner = ownerOf(origin.conversation);
  const history = [...[...keyGroupsOf(clues)].flat(), ...(summary === undefined ? [] : [summary])];
  const quoted = instructions ? quotedByRequest(parts, instructions, isNew) : quotedByUnreadable(parts);
  return { bound, owner: owner && ownerKey(owner.conversation), history, quoted };
}

const inMessages = (parts: readonly SeenPart[]): Hash[] =>
  parts.flatMap(({ kind, part }) =>
    kind === 'call' || kind === 'result' ? [] : anchorsIn(part.text, ANCHORS.message),
  );

function quotedByRequest(
  parts: readonly SeenPart[],
  instructions: Instructions,
  isNew: (text: Hash) => boolean,
): Hash[] {
  // A summary may be the same twice, but what follows it is not.
  const head = parts.slice(0, HEAD).filter(({ hash }, index) => isNew(combine(hash, parts[index + 1]?.hash ?? 0)));
  // Most lines of the instructions never change, and a summary is most often at their end.
  const lines = isNew(instructions.hash) ? instructions.texts.join('\n').split('\n') : [];
  const added = lines.filter((line) => isNew(hashOf(line))).join('\n');
  const end = added.length > INSTRUCTIONS_END ? added.slice(-INSTRUCTIONS_END) : '';
  const texts = parts.some(isModelPart) ? [] : [...instructions.texts, ...parts.map(({ part }) => part.text)];
  const transcript = texts.some(asksForSummary) ? texts.join('\n').slice(-TRANSCRIPT_END) : '';
  return [
    ...inMessages(head),
    ...anchorsIn(end, 2 * ANCHORS.message),
    ...anchorsIn(added, ANCHORS.instructions),
    ...anchorsIn(transcript, ANCHORS.transcript),
  ];
}

/** Items of a shape that we cannot read still hold the words of the last reply. */
const quotedByUnreadable = (parts: readonly SeenPart[]): Hash[] =>
  parts.every(({ kind }) => kind === 'other') ? inMessages(parts.slice(-HEAD)) : [];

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
  const ids = new Set(owned.slice(0, isDirect ? 2 : 2 * MAX_RELATED).flat());
  if (search.bound !== undefined) ids.add(search.bound);
  for (const group of isDirect ? groups.slice(0, 1) : groups)
    if (ids.size < MAX_FETCHED) for (const id of group.flat()) ids.add(id);
  const quoted = search.quoted.flatMap((key) => listed(key).entries.slice(0, MAX_RELATED)).slice(0, MAX_FETCHED / 2);
  return [...new Set([...ids, ...quoted.flat()])];
}

export function sharedKeysOf(manifest: Manifest | undefined): Hash[] {
  const local = manifest ? localKeysOf(manifest) : [];
  return manifest?.keys.filter((key) => !local.includes(key)) ?? [];
}

/** The manifests that a step reaches from this one, and that its own keys may not lead to. */
export function companionsOf(store: ManifestReader, manifest: Manifest): string[] {
  const { id, unconfirmed, reply, asks, revision } = manifest;
  const mayBeSummarizer = reply !== undefined && reply.at > 0 && (asks === 'summary' || revision === 0);
  const related = [
    ...(mayBeSummarizer ? historiesShownTo(store, manifest as Quote['call']).slice(0, MAX_RELATED) : []),
    // A history may be shared out among several summarisers.
    ...(mayBeSummarizer && asks === 'summary' ? summaryCallsIn(store).slice(0, MAX_RELATED) : []),
  ];
  const ids = [
    ...(unconfirmed ? [unconfirmed.parent.id, ...unconfirmed.summarizers] : []),
    ...related.map((each) => each.id),
  ];
  return [...new Set(ids)].filter((other) => other !== id);
}

/** Two replicas that take the same branch give it the same id, so that only one of them can save it. */
export const idOfBranch = ({ root, revision, parts, instructions }: Manifest): string =>
  parts.reduce((all, { hash }) => combine(all, hash), hashOf(`${root} ${revision} ${instructions?.hash}`)).toString(36);
