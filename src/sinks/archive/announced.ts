// From an announced compaction to its entry.

import { LRUCache } from 'lru-cache';
import type { ItemOfParts, LostItem as LostParts } from '../../engine/judge/cut.js';
import type { Verdict } from '../../engine/judge/judge.js';
import { unsummarizedAmong } from '../../engine/judge/shown.js';
import type { Ending } from '../../engine/observation.js';
import { isText, type SeenPart } from '../../engine/parts.js';
import { type Change, summaryOf } from '../../engine/step/change.js';
import { asSummary, type Item, type Part } from '../../model/item.js';
import type { Manifest } from '../../model/manifest.js';
import type { CompactionRecord } from '../../model/record.js';
import { notArchivedBefore } from './archived-before.js';
import { type Aftermath, beginsAs, type LostItem } from './entry.js';
import { heldRequests, isSameScope, scopeOf } from './held-requests.js';
import type { ArchiveWriter } from './writer.js';

const MAX_PASSED_OVER = 10_000;

/** For a compaction that has no entry, such as one that lost nothing new, the last before it that may have one. */
const passedOver = new LRUCache<string, string>({ maxSize: MAX_PASSED_OVER, sizeCalculation: () => 1 });

export const lastArchived = (id: string | undefined): string | undefined => id && (passedOver.get(id) ?? id);

export function passOver({ id, previousId }: CompactionRecord): void {
  const last = lastArchived(previousId);
  if (last) passedOver.set(id, last);
}

/** The instructions that went beside the history in its last request, which the list of a compactor lacks. */
function instructionsBeside({ facts, before = [] }: Ending, manifest: Manifest | undefined): Item[] {
  const held = manifest && heldRequests().request(manifest.id);
  if (!held || before.some(({ role }) => role === 'instruction')) return [];
  const isOwn = !held.owner.conversation || isSameScope(scopeOf(held.owner), scopeOf(facts));
  return isOwn ? held.instructions.map(({ item }) => item) : [];
}

export interface Announced {
  readonly id: string;
  readonly ending: Ending;
  readonly change: Change;
  /** That of its history before it. */
  readonly manifest: Manifest | undefined;
}

/** A summary may look like any other message. */
function itemAt({ change }: Announced, { at, parts }: ItemOfParts<unknown>): Item {
  const own = change.before.slice(at, at + parts.length);
  const { item } = own[0] as SeenPart;
  return own.some(({ kind }) => kind === 'summary') ? asSummary(item) : item;
}

/** In the order of the history. Instructions count as no items, but are lost all the same. */
function itemsOf(announced: Announced, lost: readonly LostParts<unknown>[], instructions: readonly Item[]): LostItem[] {
  return [
    ...instructions.map((item): LostItem => ({ item, fate: 'removed' })),
    ...lost.map((each) => ({ item: itemAt(announced, each), fate: each.fate })),
  ];
}

/** Under the same heading, a new note passes for another form of the last. */
const addedBy = ({ before, after, origins }: Change): Part[] =>
  after.flatMap((seen, index) => {
    const { text } = seen.part;
    return isText(seen) && !beginsAs(before[origins[index] as number]?.part.text ?? '', text) ? seen.part : [];
  });

function aftermathOf(announced: Announced, unsummarized: readonly LostParts<unknown>[] | undefined): Aftermath {
  const { ending, change, manifest } = announced;
  const { facts, after = [], appended = [] } = ending;
  const isSummary = (part: SeenPart, index: number): unknown => index === change.summaryAt || part.kind === 'summary';
  const summaries = new Set(change.after.filter(isSummary).map(({ item }) => item));
  return {
    previousId: lastArchived(manifest?.last?.id),
    sourceId: facts.sourceId,
    summary: summaryOf(facts, change)?.text,
    added: addedBy(change),
    context: [
      ...instructionsBeside(ending, manifest),
      ...after.map((item) => (summaries.has(item) ? asSummary(item) : item)),
      ...appended,
    ],
    earlierSummaries:
      manifest &&
      [...manifest.parts, ...(manifest.standing ? [manifest.standing] : [])].filter(({ kind }) => kind === 'summary'),
    unsummarized: unsummarized && new Set(unsummarized.map((each) => itemAt(announced, each).source)),
  };
}

/** Before a write. With what will be left known, the entry is mostly final, and need not be written again. */
export function keepForeseen(writer: ArchiveWriter, announced: Announced, isOfStore: boolean): void {
  const { id, ending, change } = announced;
  if (ending.after?.length) {
    const { text, wasShown } = summaryOf(ending.facts, change) ?? {};
    writer.describe(
      aftermathOf(announced, text !== undefined && wasShown ? unsummarizedAmong(change.lost, wasShown) : undefined),
    );
  }
  const lost = itemsOf(announced, change.lost, change.droppedInstructions);
  if (isOfStore) writer.keepStored(id, ending.facts, lost);
  else writer.keepAlso(id, ending.facts, lost);
}

export function keepAnnounced(writer: ArchiveWriter, announced: Announced, verdict: Verdict, archive: object): void {
  const { id, ending, change } = announced;
  const { facts, hidden } = ending;
  const { record, newlyLost, unsummarized } = verdict;
  const isTransient = facts.effect === 'transient';
  let lost = itemsOf(announced, newlyLost ?? change.lost, isTransient ? [] : change.droppedInstructions);
  if (isTransient && !hidden) {
    const all = itemsOf(announced, change.lost, []);
    const having = (wanted: LostItem['fate']): Item[] => all.flatMap(({ item, fate }) => (fate === wanted ? item : []));
    const unseen = new Set([
      ...notArchivedBefore(archive, facts.conversation, having('removed')),
      ...notArchivedBefore(archive, facts.conversation, having('modified')),
    ]);
    if (!newlyLost) lost = all.filter(({ item }) => unseen.has(item));
  }
  writer.describe({
    ...aftermathOf(announced, unsummarized),
    previousId: lastArchived(record.previousId),
    lostPins: record.lostPins,
  });
  writer.keepExactly(id, facts, lost);
}
