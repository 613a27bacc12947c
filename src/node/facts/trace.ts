// Follows a fact through the compactions of a conversation. It compares words, as pins are judged.

import { defined } from '../../base/defined.js';
import { once } from '../../base/once.js';
import { matcherOf } from '../../engine/match/match.js';
import { Reading } from '../../engine/match/reading.js';
import type { ArchiveScope, ContextItem } from '../../model/archive.js';
import { withWordsBehindSummaries } from './behind-summary.js';
import { conversationsAmong } from './conversations.js';
import { excerpt } from './excerpt.js';
import type { PastCompaction } from './past-compaction.js';

export type Fact = string | RegExp;

export interface Step {
  readonly compactionId: string;
  readonly ref?: string;
  readonly archivedAt: number;
  readonly fate: 'kept' | 'summarized' | 'lost' | 'unknown';
  /** Why the fate is `unknown`. */
  readonly reason?: 'unreadable' | 'unrecorded';
  /** Where the context holds it now. */
  readonly passage?: string;
  readonly heldIn?: ContextItem['type'];
  readonly isReworded?: boolean;
  /** It had been lost, and was in the context again before this compaction. */
  readonly cameBack?: true;
  /** Where it is not `kept`: whether the summariser was shown an item that held it. */
  readonly wasShown?: boolean;
  readonly summary?: string;
}

export interface Trace extends ArchiveScope {
  /** Where it was at the first of its steps: in a user's message, if in any. */
  readonly saidIn: { readonly type: ContextItem['type']; readonly passage: string };
  /** The first compaction that lost it. */
  readonly lostIn?: string;
  /** The compactions before which the context held it. */
  readonly steps: readonly Step[];
}

interface Sighting {
  readonly type: ContextItem['type'];
  readonly isReworded: boolean;
  /** Most of its words may also meet by chance. All of them are needed to say that a conversation had it, but from a user. */
  readonly isSure: boolean;
  passage(): string;
}

const MAX_PASSAGE_LENGTH = 300;

/** Of a long passage, the part around the fact. */
function shortened(passage: string, fact: Fact): string {
  const at = typeof fact === 'string' ? passage.toLowerCase().indexOf(fact.toLowerCase()) : passage.search(fact);
  return excerpt(passage, MAX_PASSAGE_LENGTH, at - MAX_PASSAGE_LENGTH / 3);
}

/** An item is in many contexts, and is judged once. */
function finderOf(fact: Fact): (item: ContextItem) => Sighting | undefined {
  const match = matcherOf(fact);
  const seen = new Map<ContextItem, Sighting | undefined>();
  return (item) => {
    if (seen.has(item)) return seen.get(item);
    const { type } = item;
    const found = match(new Reading(item));
    const sighting = found && {
      type,
      isReworded: found.isReworded,
      isSure: found.isWhole || type === 'user_message',
      passage: once(() => shortened(found.passage(), fact)),
    };
    seen.set(item, sighting);
    return sighting;
  };
}

/** The new summary is in the context too, perhaps among other text. A fact that it holds is not kept by its wrapper. */
function besideSummary({ context, summary }: PastCompaction, isInSummary: boolean): readonly ContextItem[] {
  if (!summary) return context;
  const holdsSummary = ({ type, text }: ContextItem): boolean =>
    (type === 'summary' || type === 'instructions') && text.includes(summary);
  return context.flatMap((item) => {
    if (!holdsSummary(item)) return item;
    return isInSummary && item.type === 'summary' ? [] : { ...item, text: item.text.replace(summary, '') };
  });
}

function trace(fact: Fact, compactions: readonly PastCompaction[]): Trace | undefined {
  const find = finderOf(fact);
  const steps: Step[] = [];
  /** What had become of it after each compaction, for the next one of the same history. */
  const fates = new Map<string | undefined, Step['fate'] | undefined>();
  let said: Sighting | undefined;
  for (const compaction of withWordsBehindSummaries(compactions)) {
    const { compactionId, previousId, ref, archivedAt, summary, gap } = compaction;
    const before = fates.get(previousId);
    fates.set(compactionId, before);
    if (compaction.unapplied) continue;
    const removed = compaction.removed.filter(find);
    const summarized = summary === undefined ? undefined : find({ type: 'summary', text: summary });
    const holders = besideSummary(compaction, summarized !== undefined)
      .filter(find)
      .map(find);
    const kept = holders.find((each) => !each?.isReworded) ?? holders[0];
    const held = kept ?? summarized;
    if (!held && removed.length === 0 && before !== 'kept' && before !== 'summarized') continue;

    const sightings = [...removed.map(find), ...holders, summarized].filter((each) => each !== undefined);
    const sure = sightings.filter(({ isSure }) => isSure).sort((one, other) => +one.isReworded - +other.isReworded);
    said ??= sure.find(({ type }) => type === 'user_message') ?? sure[0];
    if (!said) continue;
    const fate = kept ? 'kept' : summarized ? 'summarized' : gap ? 'unknown' : 'lost';
    const shown = removed.map(({ wasShown }) => wasShown);
    const wasShown = shown.includes(true) || (shown.length > 0 && !shown.includes(undefined) ? false : undefined);
    fates.set(compactionId, fate);
    steps.push(
      defined({
        compactionId,
        ref,
        archivedAt,
        fate,
        reason: fate === 'unknown' ? gap : undefined,
        passage: held?.passage(),
        heldIn: held?.type,
        isReworded: held?.isReworded,
        cameBack: before === 'lost' || undefined,
        wasShown: kept ? undefined : wasShown,
        summary: held ? undefined : summary,
      }),
    );
  }
  const { conversationId, userId, appName } = compactions[0] ?? {};
  const lostIn = steps.find(({ fate }) => fate === 'lost')?.compactionId;
  const saidIn = said && { type: said.type, passage: said.passage() };
  return saidIn && defined({ conversationId, userId, appName, saidIn, lostIn, steps });
}

/** One for each conversation that held the fact. `compactions` are oldest first. */
export const traceFact = (fact: Fact, compactions: readonly PastCompaction[]): Trace[] =>
  conversationsAmong(compactions).flatMap((conversation) => trace(fact, conversation) ?? []);
