// What an archive is given for one compaction.

import { defined } from '../../base/defined.js';
import { hashesIn, identifiersGivenIn } from '../../engine/text/identifier-loss.js';
import { identifierHash, identifiersIn, identifiersMissingFrom } from '../../engine/text/identifiers.js';
import { withoutInjected } from '../../formats/injected.js';
import {
  type ArchivedItem,
  type ArchiveEntry,
  type ContextItem,
  type ContextLeft,
  contextItemOf,
} from '../../model/archive.js';
import { asPassages, holdsMedia, type Item, isOpaque, isUnread, type Part, wholeText } from '../../model/item.js';
import type { PartDigest } from '../../model/manifest.js';

export interface LostItem {
  readonly item: Item;
  readonly fate: ArchivedItem['fate'];
}

const MAX_IDENTIFIERS = 256;

/** What a compaction left, as far as it is known. */
export interface Aftermath {
  readonly previousId?: string | undefined;
  readonly sourceId?: string | undefined;
  readonly summary?: string | undefined;
  /** The parts of the messages that it put in. They count only where there is no summary. */
  readonly added?: readonly Part[] | undefined;
  /** With its instructions and the summary. */
  readonly context?: readonly Item[] | undefined;
  /** The sources of the lost items that the summariser was not shown, if its request was seen. */
  readonly unsummarized?: ReadonlySet<unknown> | undefined;
  readonly lostPins?: readonly string[] | undefined;
  /** The digests of the earlier summaries. Their sketches have the user's identifiers that they carried on. */
  readonly earlierSummaries?: readonly Pick<PartDigest, 'sketch'>[] | undefined;
  readonly unapplied?: true | undefined;
}

/** Whether `text` is `old`, perhaps cut short, and so no new message. */
export const beginsAs = (old: string, text: string): boolean =>
  old.startsWith(text.slice(0, Math.ceil(text.length / 2)));

const unlessEmpty = <Value>(list: readonly Value[] | undefined): readonly Value[] | undefined =>
  list?.length ? list : undefined;

/** Of those that the record counts: the user gave them or the agent passed them to a tool, or they are `carried`. */
function identifiersLost(lost: readonly Item[], context: readonly Item[], carried: ReadonlySet<number>): string[] {
  const isCarried = (identifier: string): boolean => carried.has(identifierHash(identifier));
  const byHash = new Map<number, string>();
  for (const { role, parts, isNote } of lost) {
    for (const part of parts) {
      const isGiven =
        part.kind === 'tool_call' || (role === 'user' && !isNote && part.kind === 'text' && !isUnread(part));
      const inSummary = part.kind === 'summary' ? identifiersIn(part.text, Infinity).filter(isCarried) : [];
      for (const identifier of isGiven
        ? identifiersGivenIn(part.kind === 'text' ? withoutInjected(part.text) : part.text)
        : inSummary)
        byHash.set(identifierHash(identifier), identifier);
    }
  }
  const missing = identifiersMissingFrom(asPassages(context), byHash.keys());
  return [...byHash].flatMap(([hash, identifier]) => (missing?.has(hash) ? identifier : [])).slice(0, MAX_IDENTIFIERS);
}

/** A window's entries wait for the disk by the hundred, each with nearly the same context. So they share its items. */
const contextItems = new WeakMap<Item, ContextItem>();

function sharedContextItemOf(item: Item): ContextItem {
  const known = contextItems.get(item);
  if (known) return known;
  const made = contextItemOf(item);
  contextItems.set(item, made);
  return made;
}

export interface Described {
  readonly details: Partial<ArchiveEntry>;
  readonly left: ContextLeft | undefined;
}

export function detailsOf(losses: readonly LostItem[], aftermath: Aftermath): Described {
  const lost = losses.map(({ item }) => item);
  const { previousId, sourceId, summary, added, context, unsummarized, lostPins, unapplied } = aftermath;
  const put = summary === undefined ? (added ?? []) : [];
  const left = context && {
    items: context.map(sharedContextItemOf).filter(({ text }) => text.trim() !== ''),
    // An app may draw the old history as a picture.
    isPartial: isOpaque(context) || put.some(holdsMedia),
    lostTexts: lost.map(wholeText),
  };
  const carried = new Set(aftermath.earlierSummaries?.flatMap(({ sketch }) => hashesIn(sketch)));
  const details = defined({
    previousId,
    sourceId,
    summary,
    added: unlessEmpty(put.map(({ text }) => text).filter((text) => text.trim() !== '')),
    unsummarized: unsummarized && lost.flatMap((item, index) => (unsummarized.has(item.source) ? index : [])),
    lostPins: unlessEmpty(lostPins),
    lostIdentifiers: context && unlessEmpty(identifiersLost(lost, context, carried)),
    unapplied,
  });
  return { details, left };
}
