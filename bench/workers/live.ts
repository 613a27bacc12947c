// Many long conversations at once, over bare `fetch` and with no ids. Prints the memory held, and how many are still exact.
import { bytesInUse } from '../figures.js';
import { UNUSED_ADDRESS } from '../workloads/models.js';

export interface Live {
  readonly conversations: number;
  readonly exact: number;
  readonly bytes: number;
}

const CONVERSATIONS = Number(process.argv[2]);
const ITEMS = 400;

const itemOf = (conversation: number, index: number): object => ({
  role: index % 2 === 0 ? 'user' : 'assistant',
  content: `Message ${index} of conversation ${conversation}`,
});
const itemsOf = (conversation: number, from: number, to: number): object[] =>
  Array.from({ length: to - from }, (_, index) => itemOf(conversation, from + index));

let message: object | undefined;
globalThis.fetch = async () => Response.json({ choices: [{ message, finish_reason: 'stop' }] });
async function send(conversation: number, from: number, to: number): Promise<void> {
  message = itemOf(conversation, to);
  const body = JSON.stringify({ model: 'gpt-5', messages: itemsOf(conversation, from, to) });
  await (await fetch(`${UNUSED_ADDRESS}/v1/chat/completions`, { method: 'POST', body })).json();
}

// Node loads its `fetch` classes on first use.
await send(0, 0, 1);
const before = await bytesInUse();
const { CompactionInstrumentation } = await import('otel-compaction');
let exact = 0;
new CompactionInstrumentation({
  onCompaction({ itemsRemoved }) {
    if (itemsRemoved === 2) exact++;
  },
});
for (let conversation = 0; conversation < CONVERSATIONS; conversation++) await send(conversation, 0, ITEMS - 1);
for (let conversation = 0; conversation < CONVERSATIONS; conversation++) {
  await send(conversation, 2, ITEMS + 1);
  // A first cut is told when its history goes on.
  await send(conversation, 2, ITEMS + 3);
}
const live: Live = { conversations: CONVERSATIONS, exact, bytes: (await bytesInUse()) - before };
console.log(JSON.stringify(live));
