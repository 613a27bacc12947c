// Inline compaction: the provider puts a compaction item in a reply, and the runner rewrites the store when the run
// ends. It has taken effect once a request carries it or the store holds it, so its ending waits for either.

import { isDeepStrictEqual } from 'node:util';
import type { ModelRequest, Session } from '@openai/agents';
import {
  type Compaction,
  type CompactionFacts,
  type Item,
  type ModelCall,
  type Reporter,
  readItems,
} from '../../src/observer/index.js';
import { type Activity, contextIn, isHistoryLost, originOf, preserveStore } from './activity.js';
import { isRemoteConversation } from './conversation.js';
import { type Entries, inlineTriggerOf, inputOf, isCompactionItem, serverHoldsHistory } from './read.js';

export function reportInline(
  call: ModelCall,
  request: ModelRequest,
  sentAt: number,
  output: Entries,
  activity: Activity | undefined,
): void {
  const trigger = inlineTriggerOf(request);
  // The runner leaves the session alone where the server holds the history.
  const session = serverHoldsHistory(request) ? undefined : activity?.session;
  const facts: CompactionFacts = {
    ...originOf(activity),
    ...trigger,
    strategy: 'summarize',
    effect: effectOn(session),
  };
  const positions = output.flatMap((entry, position) => (isCompactionItem(entry) ? [position] : []));
  if (trigger && positions.length === 0) call.evaluate(facts).decline();

  positions.forEach((position, index) => {
    const after = readItems([output[position]]);
    const precedesReply = position < output.length - 1;
    const compaction = call.evaluate({ ...facts, summary: after[0] }, { precedesReply });
    const previous = positions[index - 1];
    const replyItems = readItems(output.slice(previous, position)).map((item) => seenAt(item, Date.now()));
    if (previous !== undefined) compaction.setBefore(replyItems);
    else if (!serverHoldsHistory(request)) compaction.setBefore([...itemsSent(request, sentAt), ...replyItems]);

    const canSeeWrite = activity && session && !Object.isFrozen(session);
    if (canSeeWrite && index === positions.length - 1) activity.unstored = { facts, held: { compaction, after } };
    else {
      if (canSeeWrite) archiveStore(activity, compaction, after);
      compaction.apply(after);
    }
  });
}

/** The runner will clear the whole store, also what a filter kept from the model. Each item is archived once. */
function archiveStore(activity: Activity, compaction: Compaction, after: readonly Item[]): void {
  const { archived, mirror } = activity;
  if (!compaction.isArchiving) return;
  const entries = mirror.entries ?? mirror.ownedRead ?? [];
  const writes = [compaction.preserve(after), preserveStore(compaction, entries, archived?.entries ?? [])];
  activity.archived = { entries, pending: Promise.all([archived?.pending, ...writes]) };
}

/** The runner is about to rewrite the store: gives what it has to wait for. */
export function beforeInlineWrite(activity: Activity): Promise<unknown> | undefined {
  const held = activity.unstored?.held;
  if (held) archiveStore(activity, held.compaction, held.after);
  return activity.archived?.pending;
}

/** The run goes on from the compaction item, or the store has taken it. */
export function confirmInline(activity: Activity | undefined, isStored = false): void {
  const held = activity?.unstored?.held;
  if (!activity?.unstored || !held) return;
  activity.unstored.held = undefined;
  if (!activity.unstored.facts.conversation) held.compaction.learn(originOf(activity));
  // It ends here, long before the write.
  if (!isStored) archiveStore(activity, held.compaction, held.after);
  held.compaction.apply(held.after);
}

/** The run is over, and the store has not taken the compaction item. */
export function abandonInline(activity: Activity, reporter: Reporter): Promise<void> | undefined {
  const { unstored, session, mirror, failure } = activity;
  if (!unstored || !session) return undefined;
  const { facts, held, stored } = unstored;
  if (!failure) return void held?.compaction.skip('not_stored');

  // One that a request has carried is reported already, so the failed write is a compaction of its own.
  const compaction = held?.compaction ?? reporter.evaluate(facts);
  const before = held ? undefined : contextIn(session, stored);
  if (before) compaction.setBefore(before);
  return Promise.resolve(mirror.entries ?? readStore(session, activity.runContext)).then((left) => {
    const isRolledBack = left !== undefined && isDeepStrictEqual(left, stored);
    compaction.learn({ historyLost: isHistoryLost(mirror, stored, left) });
    compaction.fail(failure.error, isRolledBack ? undefined : (contextIn(session, left) ?? 'unknown'));
  });
}

/** The one read of ours: what a failed write has left. */
export async function readStore(session: Session, runContext: unknown): Promise<Entries | undefined> {
  const args = 'acceptsRunContext' in session && runContext ? [undefined, runContext] : [];
  try {
    return await Reflect.apply(session.getItems, session, args);
  } catch {
    return undefined;
  }
}

/** The last item is what set this call off, and the store is told of it only when the run ends. */
function itemsSent(request: ModelRequest, sentAt: number): Item[] {
  const items = readItems(inputOf(request));
  return items.map((item, index) => (index === items.length - 1 ? seenAt(item, sentAt) : item));
}

/** A summary's time is the range that it covers, not when it came. */
const seenAt = (item: Item, time: number): Item =>
  isCompactionItem(item.source) ? item : { ...item, time: { start: time, end: time } };

/** The runner clears a session, unless the session has its own way to take a compaction. */
function effectOn(session: Session | undefined): CompactionFacts['effect'] {
  if (!session) return undefined;
  if (isRemoteConversation(session)) return 'view';
  return session.replaceHistoryWithCompaction ? undefined : 'write';
}
