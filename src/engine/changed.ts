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
    standing: old.standing,
    hiddenHead: old.hiddenHead,
    caller: old.caller,
    speakers: old.speakers,
    dropsReplies: old.dropsReplies,
    hasNotes: old.hasNotes,
    labels: old.labels,
    ending: old.ending,
    failedAt: old.failedAt,
    reply: old.reply,
    calls: old.calls,
    sources: old.sources,
    aliases: old.aliases,
    handle: old.handle,
    pins: old.pins,
    summaries: old.summaries,
    last: old.last,
    forgotten: old.forgotten,
    dropped: old.dropped,
    counted: old.counted,
    hasOverflowed: old.hasOverflowed,
    skips: old.skips,
    waiting: old.waiting,
  } satisfies Record<keyof Manifest, unknown>;
  return Object.assign(copy, changes);
}

export function changedPart(old: PartDigest, changes: Partial<PartDigest>): PartDigest {
  const copy: PartDigest = {
    hash: old.hash,
    kind: old.kind,
    itemType: old.itemType,
    callId: old.callId,
    marks: old.marks,
    length: old.length,
    tokens: old.tokens,
    seenAt: old.seenAt,
    startsItem: old.startsItem,
    isSettled: old.isSettled,
    isInserted: old.isInserted,
    isUnsent: old.isUnsent,
    isShortened: old.isShortened,
    isSummarized: old.isSummarized,
    holdsMedia: old.holdsMedia,
    isUnsized: old.isUnsized,
    isUnread: old.isUnread,
    isStored: old.isStored,
    sketch: old.sketch,
  };
  return Object.assign(copy, changes);
}
