// `sessionInputCallback` and `callModelInputFilter`: the app's functions that choose what the model is sent.

import { contextOf, type Entries, fromLastCompaction } from '../../src/formats/openai-agents.js';
import { Snapshot } from '../../src/formats/snapshot.js';
import { type AdapterKit, fieldsOf, type Item, listOf, readItems } from '../../src/observer/index.js';
import { instructionItems } from '../shared/instructions.js';
import { type Activity, originOf } from './activity.js';

type Filter = (...args: unknown[]) => unknown;

export interface Filters {
  sessionInputCallback?: Filter | undefined;
  callModelInputFilter?: Filter | undefined;
}

interface Shape {
  given(args: unknown[]): Entries;
  returned(result: unknown): unknown;
  /** Text that is still in these is not lost. */
  instructions(result: unknown): Item[];
  /** What the model is sent of such a list, if that is all of its context. */
  sent(entries: Entries): Item[] | undefined;
}

interface RunFacts {
  readonly isOnServer: boolean;
  /** A text, or the app's function that will give one. */
  readonly agentInstructions: unknown;
}

/** We must not call the app's function, and what it gives may hold anything. */
const UNKNOWN_INSTRUCTIONS: Item = {
  role: 'instruction',
  parts: [{ kind: 'unreadable', text: '' }],
  source: undefined,
};

/** The filters of one run, wrapped. */
export function watchFilters(
  filters: Filters,
  { isOnServer, agentInstructions }: RunFacts,
  activity: Activity,
  kit: AdapterKit,
): Filters {
  const { sessionInputCallback, callModelInputFilter } = filters;
  const watched: Filters = {};
  // Where the server holds the history, none of the session's is sent, whatever the callback returns.
  if (sessionInputCallback && activity.session && !isOnServer) {
    watched.sessionInputCallback = watchFilter(sessionInputCallback, activity, kit, {
      given: ([history, added]) => [...listOf(history), ...listOf(added)],
      returned: (result) => result,
      instructions: () =>
        typeof agentInstructions === 'function' ? [UNKNOWN_INSTRUCTIONS] : instructionItems(agentInstructions),
      sent: contextOf,
    });
  }
  if (callModelInputFilter) {
    watched.callModelInputFilter = watchFilter(callModelInputFilter, activity, kit, {
      given: ([call]) => listOf(fieldsOf(fieldsOf(call).modelData).input),
      returned: (result) => fieldsOf(result).input,
      instructions: (result) => instructionItems(fieldsOf(result).instructions),
      sent: (entries) => (isOnServer ? undefined : readItems(fromLastCompaction(entries))),
    });
  }
  return watched;
}

function watchFilter(filter: Filter, activity: Activity, { patcher, reporter }: AdapterKit, shape: Shape): Filter {
  const wrapper = patcher.wrap(filter, (_self, args) => {
    activity.writes?.confirm?.();
    // It may edit the items in place.
    const given = new Snapshot(shape.given(args));
    const compaction = reporter.evaluate({ ...originOf(activity), trigger: 'custom', effect: 'transient' });
    const describe = (instructions: readonly Item[] = []): void => {
      compaction.learn(originOf(activity));
      const before = shape.sent(given.restore().entries);
      if (before) compaction.setBefore([...instructions, ...before]);
    };
    const threw = (error: unknown): void => {
      describe();
      compaction.fail(error);
    };
    return {
      scope: compaction,
      threw,
      returned(result) {
        const kept = shape.returned(result);
        if (!Array.isArray(kept)) return threw(new TypeError('The filter returned no list.'));
        if (given.isKeptIn(kept)) return compaction.decline();
        const instructions = shape.instructions(result);
        const after = shape.sent(kept);
        describe(instructions);
        compaction.apply(after && [...instructions, ...after]);
      },
    };
  });
  // The runner reads `preserveInputIdentity` from the function.
  return wrapper === filter ? filter : Object.setPrototypeOf(wrapper, filter);
}
