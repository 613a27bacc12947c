// Copies with changes, for the steps that every model call takes. In Node 20 each spread gives its copy another hidden
// class, which slows down all that reads it. These give one.

import type { Manifest, PartDigest } from '../model/manifest.js';

export function changed(old: Manifest, changes: Partial<Manifest>): Manifest {
  const copy = {
    version: old.version,
    id: old.id,
    revision: old.revision,
    root: old.root,
    owner: old.owner,
    keys: old.keys,
    source: old.source,
    parts: old.parts,
    hiddenHead: old.hiddenHead,
    list: old.list,
    instructions: old.instructions,
    ending: old.ending,
    reply: old.reply,
    wordlessReply: old.wordlessReply,
    asks: old.asks,
    aliases: old.aliases,
    handle: old.handle,
    pins: old.pins,
    summaries: old.summaries,
    last: old.last,
    forgotten: old.forgotten,
    counted: old.counted,
    hasOverflowed: old.hasOverflowed,
    skips: old.skips,
    unconfirmed: old.unconfirmed,
  } satisfies Record<keyof Manifest, unknown>;
  return Object.assign(copy, changes);
}

export function changedPart(old: PartDigest, changes: Partial<PartDigest>): PartDigest {
  const copy: PartDigest = {
    hash: old.hash,
    kind: old.kind,
    itemType: old.itemType,
    startsItem: old.startsItem,
    callId: old.callId,
    opening: old.opening,
    length: old.length,
    tokens: old.tokens,
    seenAt: old.seenAt,
    isNew: old.isNew,
    isInserted: old.isInserted,
    isUnsent: old.isUnsent,
    isShortened: old.isShortened,
    holdsMedia: old.holdsMedia,
    isStored: old.isStored,
    sketch: old.sketch,
  };
  return Object.assign(copy, changes);
}
