// The keys under which a manifest is filed, and those that a context looks for. A key only finds candidates.

import { isModelPart } from '../analysis/digest.js';
import { combine, hashOf } from '../analysis/hash.js';
import type { Hash, Manifest, PartDigest } from '../model/manifest.js';
import { turnEndsIn } from './align.js';
import { changed } from './changed.js';

export type Keyed = Pick<PartDigest, 'hash' | 'kind'>;

/** A key takes in this many messages, up to a reply. Many users may share the last two, and few the last four. */
const DEPTHS = [1, 2, 4];
const MAX_DEPTH = 24;

const salted =
  (name: string, salt = hashOf(name)) =>
  (hash: Hash): Hash =>
    combine(salt, hash);

export const ownerKey = salted('owner');
export const handleKey = salted('handle');
/** By the words of its reply, which may come back as a summary. */
export const replyKey = salted('reply');
/** By the words of its last messages, which a summariser may be shown as text. */
export const tailKey = salted('tail');
/** By what an announced compaction removed, where the history that it removed it from was not found. */
export const removedKey = salted('removed');
/** Of every call that asked for a summary, since one that gave no words cannot be found by them. */
export const ASKS_FOR_SUMMARY_KEY = hashOf('asks for summary');

/** The keys of a context that ends at `end`, the most exacting first. Tool calls before it may since have gone. */
export function keysAt(parts: readonly Keyed[], end: number): Hash[] {
  const keys: Hash[] = [];
  let key = (parts[end] as Keyed).hash;
  let depth = 1;
  for (let index = end - 1; index >= 0 && depth < MAX_DEPTH; index--) {
    const { kind, hash } = parts[index] as Keyed;
    if (kind !== 'user' && kind !== 'reply' && kind !== 'summary') continue;
    if (DEPTHS.includes(depth++)) keys.push(key);
    key = combine(key, hash);
  }
  keys.push(key);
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

/** The keys that are sought word by word, or by every call. They serve only a store that is in memory. */
export function localKeysOf({ parts, reply, list, asks }: Manifest): Hash[] {
  const tail = parts.slice(-4).filter((part) => part.opening !== 0 && !(isModelPart(part) && part.callId !== 0));
  return [
    ...(list ? [list.key] : []),
    ...(reply?.openings.map(replyKey) ?? []),
    ...tail.map(({ opening }) => tailKey(opening)),
    ...(asks === 'summary' ? [ASKS_FOR_SUMMARY_KEY] : []),
  ];
}

/** The same manifest, filed under the keys that fit it now and under `more`. */
export function withKeys(manifest: Manifest, more: readonly Hash[] = []): Manifest {
  const { parts, owner, handle, reply, aliases, summaries } = manifest;
  const keys = new Set<Hash>();
  for (const end of branchPoints(parts)) for (const key of keysAt(parts, end)) keys.add(key);
  for (const { kind, hash } of parts.slice(reply?.at ?? parts.length)) if (kind === 'summary') keys.add(hash);
  for (const { hash } of summaries.slice(-1)) keys.add(hash);
  for (const [alias] of aliases) keys.add(alias);
  if (owner) keys.add(ownerKey(owner.conversation));
  if (handle !== undefined) keys.add(handleKey(handle));
  for (const key of localKeysOf(manifest).concat(more)) keys.add(key);
  return changed(manifest, { keys: [...keys] });
}
