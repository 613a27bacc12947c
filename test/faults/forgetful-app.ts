// A process of its own that compacts, lets go of its history, and prints what is still on its heap.
import { text } from 'node:stream/consumers';
import { setImmediate } from 'node:timers/promises';
import { getHeapSnapshot } from 'node:v8';
import Anthropic from '@anthropic-ai/sdk';
import * as agents from '@openai/agents';
import * as openai from 'openai';
import { z } from 'zod';
import { compactionBlock } from '../../examples/support/scripted-anthropic.js';
import { compactionItem, functionCall } from '../../examples/support/scripted-openai.js';
import { CompactionInstrumentation } from '../../src/node/index.js';

let applied = 0;
const compaction = new CompactionInstrumentation({
  pinned: ['no red-eye flights'],
  archive: process.argv[2]
    ? { write: async () => 'ref', read: async () => undefined, search: async () => [] }
    : undefined,
  onCompaction: ({ outcome }) => void (outcome === 'applied' && applied++),
});
compaction.manuallyInstrument(openai);
compaction.manuallyInstrument(Anthropic);
compaction.manuallyInstrument(agents);
agents.setTracingDisabled(true);

const refs: WeakRef<object>[] = [];
/** Made as it runs, since the source text is on the heap too. */
const words = (place: string) => Buffer.from(`private words in ${place}.`.toUpperCase()).toString();
function historyIn(place: string) {
  const items = [
    { role: 'user', content: words(place) },
    functionCall('call', 'look_up', { query: words(place) }),
    { type: 'function_call_output', call_id: 'call', output: words(place) },
    { role: 'user', content: words(place) },
  ];
  refs.push(...[items, ...items].map((each) => new WeakRef(each)));
  return items;
}

/** A timer keeps the async context in which it was set, as a pooled socket does. */
const nothing = () => {};
const keepContext = () => void setInterval(nothing, 1e6).unref();
const replying = (reply: () => object) => ({
  apiKey: 'scripted',
  baseURL: 'http://127.0.0.1:0',
  async fetch() {
    keepContext();
    return Response.json(reply());
  },
});
const { responses } = new openai.OpenAI(
  replying(() => ({ id: 'resp', status: 'completed', output: [compactionItem(words('ciphertext'))] })),
);
const { messages } = new Anthropic(replying(() => ({ content: [compactionBlock(words('summary'))] }))).beta;

async function converse(conversationId: string) {
  compaction.recordDeclined({ conversationId, items: historyIn('declined') });
  for (const effect of ['write', 'transient'] as const) {
    const items = historyIn(effect);
    await compaction.traceCompaction({ conversationId, items, effect }, async (step) => {
      keepContext();
      step.setSummarizerInput(items);
      return [{ role: 'user', content: words('summary') }, items[3]];
    });
  }
  await responses.compact({ model: 'gpt-5', input: historyIn('compact') });
  await responses.create({ input: historyIn('create'), context_management: [{ type: 'compaction' }] });
  await messages.create({ model: 'claude', max_tokens: 9, messages: historyIn('messages'), compaction: {} });
}
await compaction.withConversation('chat', () => converse('chat'));
await compaction.flush();

/** Leaves a run waiting for good, in its tool or in its store. Gives the plain session that the run has borrowed. */
async function hangIn(place: 'tool' | 'store', items: object[]) {
  const session = { getSessionId: async () => place, getItems: async () => items, addItems: async () => {} };
  await new Promise<void>((reached) => {
    const hang = () => new Promise<never>(() => reached());
    if (place === 'store') session.addItems = hang;
    const call = { type: 'function_call', callId: 'call', name: 'wait', arguments: '{}' };
    const output = [place === 'tool' ? call : agents.assistant('Done.')];
    const model = { getResponse: async () => ({ usage: new agents.Usage(), output }) };
    const tools = [agents.tool({ name: 'wait', description: 'Waits.', parameters: z.object({}), execute: hang })];
    void new agents.Runner().run(new agents.Agent({ name: 'waiter', model, tools }), 'Wait.', { session });
  });
  return session;
}
for (const place of ['tool', 'store'] as const) await hangIn(place, historyIn(place).slice(0, 1));
const liveSession = await hangIn('tool', []);

const kept = historyIn('app');
await setImmediate();
// V8 keeps the subject of the last match.
/./.test('a');
gc();
const objects = refs.filter((ref) => ref.deref()).length;
const found = (await text(getHeapSnapshot())).match(/(?<=PRIVATE WORDS IN )[A-Z]+/g);
const borrowed = liveSession.getItems;
compaction.disable();
const isGivenBack = liveSession.getItems === Object.getPrototypeOf(borrowed);
console.log(
  JSON.stringify({ applied, isGivenBack, objects: objects - (kept.length + 1), texts: [...new Set(found)].sort() }),
);
