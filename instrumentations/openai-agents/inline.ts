// Inline compaction: the provider puts a compaction item in a reply.

import type { ModelRequest, Session } from '@openai/agents';
import { type Entries, isCompactionItem } from '../../src/formats/openai-agents.js';
import { compactionStrategyIn, summariesIn } from '../../src/formats/provider-edits.js';
import {
  type CompactionFacts,
  fieldsOf,
  type History,
  type Item,
  itemsOf,
  type ModelCall,
  numberOf,
  type Reporter,
  readItems,
} from '../../src/observer/index.js';
import { type Activity, originOf } from './activity.js';
import { isRemoteConversation } from './conversation.js';
import { Unstored } from './unstored.js';

interface Exchange {
  readonly request: ModelRequest;
  readonly history: History | undefined;
  readonly sentAt: number;
  readonly output: Entries;
}

export function reportInline(
  call: ModelCall,
  { request, history, sentAt, output }: Exchange,
  run: Activity | undefined,
  reporter: Reporter,
): void {
  const trigger = triggerOf(request);
  // The runner leaves the session alone where the server holds the history.
  const calls = history && run?.calls;
  const facts: CompactionFacts = {
    ...originOf(run),
    ...trigger,
    strategy: 'summarize',
    effect: effectOn(calls?.session),
  };
  const summaries = summariesIn(output, isCompactionItem, readItems);
  if (trigger && summaries.length === 0) call.evaluate(facts).decline();

  for (const { summary, written, replacesRequest, precedesReply } of summaries) {
    run?.writes?.confirm?.();
    const compaction = call.evaluate({ ...facts, summary }, { precedesReply });
    const sent = replacesRequest ? history && itemsSent(history, sentAt) : [];
    if (sent) compaction.setBefore([...sent, ...written.map((item) => seenAt(item, Date.now()))]);
    const after = summary ? [summary] : [];
    if (run && calls && !Object.isFrozen(calls.session)) {
      const unstored = run.writes instanceof Unstored ? run.writes : new Unstored(run, calls, facts, reporter);
      run.writes = unstored;
      unstored.hold(compaction, after);
    } else compaction.apply(after);
  }
}

/** The last item is what set this call off, and the store is told of it only when the run ends. */
function itemsSent(history: History, sentAt: number): Item[] {
  const items = itemsOf(history);
  return items.map((item, index) => (index === items.length - 1 ? seenAt(item, sentAt) : item));
}

/** A summary's time is the range that it covers, not when it came. */
const seenAt = (item: Item, time: number): Item =>
  isCompactionItem(item.source) ? item : { ...item, time: { start: time, end: time } };

/** The trigger of a request that lets the provider compact. Later sources win, as they do in the request's body. */
function triggerOf({ modelSettings }: ModelRequest): CompactionFacts | undefined {
  const extra = fieldsOf(modelSettings.providerData);
  const strategy = compactionStrategyIn(
    fieldsOf(extra.extraBody ?? extra.extra_body).context_management ??
      extra.context_management ??
      modelSettings.contextManagement,
  );
  const tokenThreshold = numberOf(strategy?.compactThreshold ?? strategy?.compact_threshold);
  return strategy && { trigger: 'token_threshold', tokenThreshold };
}

/** The runner clears a session, unless the session has its own way to take a compaction. */
function effectOn(session: Session | undefined): CompactionFacts['effect'] {
  if (!session) return undefined;
  if (isRemoteConversation(session)) return 'view';
  return session.replaceHistoryWithCompaction ? undefined : 'write';
}
