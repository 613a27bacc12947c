import * as agents from '@openai/agents';
import OpenAI from 'openai';
import { z } from 'zod';
import type { Driver } from '../compare.js';
import { openAIModel } from '../models.js';
import { clientOptions } from '../network.js';
import type { World } from '../world.js';

agents.setTracingDisabled(true);

/** The host's own calls pass through our wrappers too, but not through these two functions. */
function isCalledByUs() {
  const { stackTraceLimit } = Error;
  // Our wrapper of the store's method takes up most of the usual ten frames.
  Error.stackTraceLimit = 16;
  const { stack } = new Error();
  Error.stackTraceLimit = stackTraceLimit;
  return /\b(?:readStore|threw) .*instrumentations/.test(stack);
}

function storeOf(world: World, id: string) {
  let items = [];
  let failedWrites = 0;
  const write = (name, shown, work) =>
    world.step(name, { shown, items }, work).catch((error) => {
      failedWrites++;
      throw error;
    });
  return {
    getSessionId: async () => id,
    async getItems(limit?: number) {
      const read = () => structuredClone(limit === undefined ? items : items.slice(-limit));
      // The one read that a guest may add: after a failed write, to learn what is left.
      return isCalledByUs() && failedWrites-- > 0 ? read() : world.step('getItems', limit, read);
    },
    addItems: (added) => write('addItems', added, () => void items.push(...structuredClone(added))),
    popItem: () => write('popItem', [], () => items.pop()),
    clearSession: () =>
      write('clearSession', [], () => {
        items = [];
      }),
  };
}

export const openaiAgents: Driver = (world, instrument) => {
  const sdk = instrument(agents);
  instrument({ OpenAI, default: OpenAI });
  const client = new OpenAI(clientOptions(world, openAIModel));
  const way = world.script.pick('way', ['session', 'session', 'inline', 'both', 'own', 'callback', 'filter']);
  const parameters = z.object({ query: z.string() });
  const agent = new sdk.Agent({
    name: 'librarian',
    model: new sdk.OpenAIResponsesModel(client, 'gpt-5'),
    modelSettings: ['inline', 'both'].includes(way) ? { contextManagement: [{ type: 'compaction' }] } : {},
    tools: [sdk.tool({ name: 'look_up', description: 'Looks up.', parameters, execute: () => 'A fact.' })],
  });

  function sessionOn(store) {
    if (way === 'session' || way === 'both') {
      return new sdk.OpenAIResponsesCompactionSession({
        client,
        underlyingSession: store,
        compactionMode: world.script.pick('mode', ['input', 'auto']),
        shouldTriggerCompaction: ({ compactionCandidateItems }) => compactionCandidateItems.length >= 3,
      });
    }
    if (way !== 'own') return store;
    return {
      ...store,
      async runCompaction() {
        const items = await this.getItems();
        if (items.length < 4) return null;
        await this.clearSession();
        await this.addItems([sdk.assistant(world.label('summary')), items.at(-1)]);
        return null;
      },
    };
  }
  const trim = (items) =>
    world.step('trim', items, () => items.slice(items.findLastIndex(({ role }) => role === 'user')));
  const filters = {
    callback: { sessionInputCallback: (history, added) => trim([...history, ...added]) },
    filter: { callModelInputFilter: async ({ modelData }) => ({ ...modelData, input: await trim(modelData.input) }) },
  };

  const stores = {};
  const sessions = {};
  return async (turn) => {
    const { conversationId: id, text, signal, streamed } = turn;
    stores[id] ??= storeOf(world, id);
    if (!sessions[id] || world.script.pick('a session per request', [true, false]))
      sessions[id] = sessionOn(stores[id]);
    const options = { session: sessions[id], signal, stream: streamed, ...filters[way] };
    const result = await new sdk.Runner().run(agent, text, options);
    if (streamed) {
      await world.read(result, turn, (event) => event.data ?? [event.name, event.item?.rawItem]);
      await result.completed;
    }
    return { output: result.finalOutput, history: result.history, usage: result.state.usage };
  };
};
