// The keys under which a manifest is filed, and those that a context looks for. A key only finds candidates.

import type { Hash, Manifest, PartDigest } from '../../model/manifest.js';
import { changed } from '../changed.js';
import { isText, replyBeforeQuestion, turnEndsIn } from '../parts.js';
import { combine, hashOf } from '../text/hash.js';

export type Keyed = Pick<PartDigest, 'hash' | 'kind'> & Partial<Pick<PartDigest, 'callId'>>;

/** A key takes in this many messages, up to a reply. Many users may share the last two, and few the last four. */
const DEPTHS = [1, 2, 4];
const MAX_DEPTH = 24;
/** A transcript of a history has the first mark of its first reply, or of one of this many last parts. */
export const TAIL_LENGTH = 4;
/** Where those are stock, its last rare texts are sought among this many. */
export const LONG_TAIL_LENGTH = 16;

const salted =
  (name: string, salt = hashOf(name)) =>
  (hash: Hash): Hash =>
    combine(salt, hash);

export const ownerKey = salted('owner');
/** Of all the branches of one history. */
export const rootKey = (root: string): Hash => hashOf(root);
export const handleKey = salted('handle');
/** By what an announced compaction removed, where the history that it removed it from was not found. */
export const removedKey = salted('removed');
/** In the tally: the question of a cut that turned out to be a side call. */
export const sideCallKey = salted('side call');
/** In the tally: a reply that no call here was seen to write. */
export const unseenKey = salted('unseen');
/** Of every call that may be a summariser's, and whose reply has no phrase to be found by. */
export const TERSE_KEY = hashOf('terse');
/** Of every call that may have been a summariser's, and failed. */
export const FAILED_KEY = hashOf('failed');

/** The keys of a context that ends at `end`, the most exacting first. Tool calls before it may since have gone. */
export function keysAt(parts: readonly Keyed[], end: number): Hash[] {
  const { hash, callId } = parts[end] as Keyed;
  const keys: Hash[] = [];
  let key = hash;
  let depth = 1;
  for (let index = end - 1; index >= 0 && depth < MAX_DEPTH; index--) {
    const part = parts[index] as Keyed;
    if (!isText(part)) continue;
    if (DEPTHS.includes(depth++)) keys.push(key);
    key = combine(key, part.hash);
  }
  keys.push(key);
  // Many users may make the same call, and only its id tells them apart.
  if (callId) keys.push(combine(hash, callId));
  return keys.reverse();
}

/** Where a later context can take this one up: after its last turn, or, if it drops that, after the one before. */
export function branchPoints(parts: readonly Keyed[]): number[] {
  const recent = turnEndsIn(parts, Math.max(0, parts.length - MAX_DEPTH));
  const [last, previous] = (recent.length > 1 ? recent : turnEndsIn(parts)).slice(-2).reverse();
  if (last === undefined) return parts.length > 0 ? [parts.length - 1] : [];
  const earlier = previous ?? parts.findLastIndex((part, index) => index < last && part.kind === 'user');
  return earlier < 0 ? [last] : [last, earlier];
}

export const keysOfContext = (parts: readonly Keyed[]): Hash[] =>
  ([] as Hash[]).concat(...branchPoints(parts).map((end) => keysAt(parts, end)));

/** The keys that a shared store could not be asked for in time. */
export function localKeysOf({ root, parts, reply, sources, ending }: Manifest): Hash[] {
  const isTerse = reply?.phrases.length === 0 && (sources !== undefined || reply.at === parts.length);
  const hasFailed = ending === 'failed' && Boolean(sources?.length);
  const openings = [parts.find(({ kind }) => kind === 'reply'), ...parts.slice(-TAIL_LENGTH)].map(
    (part) => part?.marks[0],
  );
  return [...openings, rootKey(root), isTerse ? TERSE_KEY : undefined, hasFailed ? FAILED_KEY : undefined].filter(
    (key) => key !== undefined,
  );
}

/** The same manifest, filed under the keys that fit it now and under `more`. */
export function withKeys(manifest: Manifest, more: readonly Hash[] = []): Manifest {
  const { parts, owner, handle, reply, aliases, summaries, standing, caller } = manifest;
  const keys = new Set(keysOfContext(parts).concat(reply?.anchors ?? [], localKeysOf(manifest), more));
  for (const { kind, hash } of parts.slice(reply?.at ?? parts.length)) if (kind === 'summary') keys.add(hash);
  // A turn that breaks off may be dropped with all its steps.
  const beforeTurn = parts[replyBeforeQuestion(parts)];
  if (beforeTurn) keys.add(beforeTurn.hash);
  for (const { hash } of summaries.slice(-1)) keys.add(hash);
  if (standing && caller) keys.add(caller.hash);
  for (const [alias] of aliases) keys.add(alias);
  if (owner) keys.add(ownerKey(owner.conversation));
  if (handle !== undefined) keys.add(handleKey(handle));
  return changed(manifest, { keys: [...keys] });
}
