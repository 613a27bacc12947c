import type * as AdkExports from '@google/adk';
import type { BaseContextCompactor, Event, InvocationContext } from '@google/adk';
import {
  type AdapterKit,
  AsyncSlot,
  type CallObserver,
  type CompactionFacts,
  guard,
  type Item,
  observeCall,
  observeIterator,
} from '../../src/observer/index.js';
import { type BuiltIn, effectOf, factsOf, hasHistoryToConsolidate, originOf } from './compactors.js';
import { readContext } from './context.js';
import { Delivery } from './delivery.js';
import { type SummarizerWork, summarizing } from './watch-model.js';
import { watchClassesIn } from './watch-summarizer.js';

export type Adk = typeof AdkExports;

export interface CompactorProcessor {
  readonly compactors: readonly BaseContextCompactor[];
}

/** One pass of ADK's processor, in which at most one compactor compacts. */
interface Pass {
  delivery?: Delivery;
}

/** The built-in `compact` methods that the running compactor has reached, by inheritance or by delegation. */
const builtInsReached = new AsyncSlot<Set<BuiltIn>>();

/** A user's compactor may be frozen or shared, so the processor is lent stand-ins and the compactor is left alone. */
export function watchProcessor(
  processor: CompactorProcessor,
  adk: Adk,
  kit: AdapterKit,
): CallObserver<AsyncGenerator<Event>> {
  const pass: Pass = {};
  const compactors = processor.compactors.map((compactor) => standInFor(compactor, pass, adk, kit));
  return {
    receiver: Object.create(processor, { compactors: { value: compactors } }),
    wrapResult: (events) =>
      observeIterator(events, {
        // The store gets each event only after this, and a `compact` that returns no promise cannot be held up.
        yielded: () => pass.delivery?.archiving,
        ended: (early) => (early ? pass.delivery?.interrupted() : pass.delivery?.completed()),
        threw: (error) => pass.delivery?.interrupted(error),
      }),
  };
}

/** Behaves as `compactor` does for ADK's processor, and reports each decision. */
function standInFor(compactor: BaseContextCompactor, pass: Pass, adk: Adk, kit: AdapterKit): BaseContextCompactor {
  const facts = (invocation: InvocationContext): CompactionFacts => ({
    ...originOf(invocation),
    ...factsOf(compactor, adk),
  });
  return {
    get trigger() {
      return compactor.trigger;
    },
    // A yes is reported by `compact`: a plugin runs between the two, and may throw.
    shouldCompact: (invocation) =>
      observeCall(() => compactor.shouldCompact(invocation), {
        returned: (due) => due || kit.reporter.evaluate(facts(invocation)).decline(),
        threw: (error) => kit.reporter.evaluate(facts(invocation)).fail(error),
      }),
    compact: (invocation) =>
      observeCall(
        () => compactor.compact(invocation),
        guard(() => watchCompact(compactor, invocation, facts(invocation), adk, kit, pass)) ?? {},
      ),
  };
}

/** A built-in `compact` is part of the compaction that is running, or else the app has called it by hand. */
export function watchBuiltIn(
  builtIn: BuiltIn,
  compactor: BaseContextCompactor,
  invocation: InvocationContext,
  adk: Adk,
  kit: AdapterKit,
): CallObserver<void | Promise<void>> | undefined {
  const reached = builtInsReached.getStore();
  if (reached) {
    reached.add(builtIn);
    watchClassesIn(compactor, kit);
    return undefined;
  }
  const facts: CompactionFacts = { ...originOf(invocation), trigger: 'manual', strategy: builtIn.how.strategy };
  return watchCompact(compactor, invocation, facts, adk, kit);
}

function watchCompact(
  compactor: BaseContextCompactor,
  invocation: InvocationContext,
  facts: CompactionFacts,
  adk: Adk,
  kit: AdapterKit,
  pass?: Pass,
): CallObserver<void | Promise<void>> {
  const context = (): Item[] | undefined => guard(() => readContext(adk.CONTENT_REQUEST_PROCESSOR, invocation));
  const eventsBefore = [...invocation.session.events];
  const before = context();
  const work: SummarizerWork = { callEnders: [] };
  const reached = new Set<BuiltIn>();
  // A summariser that is a plain object cannot be watched, but this compactor adds nothing only if it threw.
  const mustSummarize =
    compactor.compact === adk.AgentControlledContextCompactor.prototype.compact &&
    hasHistoryToConsolidate(eventsBefore);
  guard(() => watchClassesIn(compactor, kit));

  const compaction = kit.reporter.evaluate(facts);
  if (before) compaction.setBefore(before);
  compaction.start();
  // Only ADK's processor hands new events to the store. After a call by hand, that is up to the caller.
  if (pass) pass.delivery = new Delivery(compaction, invocation, kit.patcher);

  const learnSummarizer = (mustHaveFailed: boolean): void => {
    for (const end of work.callEnders) end();
    const hasFailed = mustHaveFailed || work.failure !== undefined;
    compaction.learn({ summarizerType: work.type, summarizerFailed: hasFailed || undefined });
  };
  return {
    scope: { run: (call) => compaction.run(() => builtInsReached.run(reached, () => summarizing.run(work, call))) },
    returned() {
      const { events } = invocation.session;
      const after = context();
      const lacksSummary = mustSummarize && events.length <= eventsBefore.length;
      learnSummarizer(lacksSummary);
      const swallowedError = lacksSummary || (work.failure && contentOf(before) === contentOf(after));
      if (swallowedError) return compaction.fail(work.failure?.error);
      if (!pass?.delivery) return invocation.abortSignal?.aborted ? compaction.skip() : compaction.apply(after);

      const [only] = reached.size === 1 ? reached : [];
      const effect = effectOf(eventsBefore, events) ?? only?.how.effect;
      compaction.learn({ effect });
      if (effect === 'write') pass.delivery.archiving = compaction.preserve(after ?? []);
      const oldEvents = new Set(eventsBefore);
      pass.delivery.compactorReturned(
        events.filter((event) => !oldEvents.has(event)),
        after,
      );
    },
    threw(error) {
      // In a built-in `compact`, nothing but the summariser can throw.
      learnSummarizer(facts.strategy === 'summarize');
      compaction.fail(error);
    },
  };
}

const contentOf = (items: readonly Item[] | undefined): string =>
  JSON.stringify(items?.map((item) => item.parts) ?? null);
