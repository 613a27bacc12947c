// In memory, a reply is sought at every word of a text that may quote it. A shared store cannot be asked that often.
// So a reply is filed under its smallest opening, and a text asks for the smallest of each stretch of its own.
// The two meet wherever the reply is at least as long as one stretch.

import { partsOf } from '../analysis/digest.js';
import { combine, hashOf } from '../analysis/hash.js';
import { isFull, openingsIn } from '../analysis/openings.js';
import type { Item } from '../model/item.js';
import type { Hash, Manifest } from '../model/manifest.js';

const SALT = hashOf('anchor');
/** An app may keep only a part of a summary. */
const SHARES_OF_SUMMARY = 4;

const anchorKey = (opening: number): Hash => combine(SALT, opening);
const smallestOf = (openings: readonly number[]): number => openings.reduce((one, other) => Math.min(one, other));

function anchorsOfReply(text: string, isSummary: boolean): Hash[] {
  const all = openingsIn(text);
  const full = all.filter(isFull);
  if (full.length === 0) return all.slice(0, 1).map(anchorKey);
  const step = Math.ceil(full.length / (isSummary ? SHARES_OF_SUMMARY : 1));
  return Array.from({ length: Math.ceil(full.length / step) }, (_, share) =>
    anchorKey(smallestOf(full.slice(share * step, (share + 1) * step))),
  );
}

/** The manifest of a reply with these items, filed under its anchors too. */
export function withAnchors(manifest: Manifest, reply: readonly Item[]): Manifest {
  const text = partsOf(reply).findLast(({ kind }) => kind === 'reply')?.part.text ?? '';
  return { ...manifest, keys: [...new Set([...manifest.keys, ...anchorsOfReply(text, manifest.asks === 'summary')])] };
}

/** About `count` keys, for the replies that make up at least 2 / `count` of a text, and for a very short one near its end. */
export function anchorsIn(text: string, count: number): Hash[] {
  const all = openingsIn(text);
  const full = all.filter(isFull);
  const stretch = full.length <= count ? 1 : Math.ceil((2 * full.length) / count);
  const smallest = new Set<number>();
  for (let from = 0, at = -1; from + stretch <= full.length; from++) {
    const last = from + stretch - 1;
    if (at < from) at = full.indexOf(smallestOf(full.slice(from, last + 1)), from);
    else if ((full[last] as number) < (full[at] as number)) at = last;
    smallest.add(full[at] as number);
  }
  const short = all.filter((opening) => !isFull(opening)).slice(-Math.ceil(count / 4));
  return [...smallest, ...short].map(anchorKey);
}
