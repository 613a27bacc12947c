// Many conversations at once over bare `fetch`, each with an id, on a Valkey at the port that is given, or else in memory.
import { CompactionInstrumentation } from 'otel-compaction';
import { redisState } from 'otel-compaction/redis';
import { createClient } from 'redis';
import { cpuTime } from '../figures.js';
import { conversationOf, type Entry, turn } from '../workloads/conversation.js';
import { UNUSED_ADDRESS } from '../workloads/models.js';
import { registerProviders } from '../workloads/providers.js';

export interface Load {
  readonly port?: number;
  readonly items: number;
  /** Each turn then drops the oldest turn. */
  readonly slides: boolean;
}

export interface Served {
  readonly conversations: number;
  readonly requests: number;
  readonly isExact: boolean;
  readonly seconds: number;
  readonly cpuMs: number;
}

const [CONVERSATIONS, AT_ONCE, TURNS] = [256, 32, 4];
const { port, items, slides }: Load = JSON.parse(process.argv[2] as string);

globalThis.fetch = async (_, init) =>
  new Response(new Headers(init?.headers).get('reply'), { headers: { 'content-type': 'application/json' } });
registerProviders();
const client = port ? await createClient({ socket: { host: '127.0.0.1', port } }).connect() : undefined;
let compacted = 0;
let exact = 0;
const compaction = new CompactionInstrumentation({
  state: client && redisState(client),
  onCompaction({ itemsRemoved }) {
    compacted++;
    if (itemsRemoved === 4) exact++;
  },
});

/** A turn is two requests: the model calls a tool, and then answers. */
async function send(list: Entry[]): Promise<void> {
  const added = turn();
  for (const [input, output] of [added.slice(0, 2), added.slice(2)] as [Entry, Entry][]) {
    list.push(input);
    const reply = JSON.stringify({ object: 'response', status: 'completed', output: [output] });
    const body = JSON.stringify({ model: 'gpt-5', input: list });
    await (await fetch(`${UNUSED_ADDRESS}/v1/responses`, { method: 'POST', headers: { reply }, body })).json();
    list.push(output);
    // A real model takes longer than the store, and then each request has its own round trips.
    await compaction.flush();
  }
}

const lists = Array.from({ length: CONVERSATIONS }, () => conversationOf(items));
async function takeTurns(turns: number): Promise<void> {
  for (let round = 0; round < turns; round++) {
    for (let from = 0; from < CONVERSATIONS; from += AT_ONCE) {
      const serve = (list: Entry[], index: number): Promise<void> => {
        if (slides) list.splice(0, 4);
        return compaction.withConversation(`conversation ${from + index}`, () => send(list));
      };
      await Promise.all(lists.slice(from, from + AT_ONCE).map(serve));
    }
  }
}

await takeTurns(2);
process.on('message', async () => {
  const [began, cpuBefore] = [performance.now(), cpuTime()];
  [compacted, exact] = [0, 0];
  await takeTurns(TURNS);
  const turns = CONVERSATIONS * TURNS;
  const served: Served = {
    conversations: CONVERSATIONS,
    requests: 2 * turns,
    isExact: compacted === exact && exact === (slides ? turns : 0),
    seconds: (performance.now() - began) / 1000,
    cpuMs: cpuTime() - cpuBefore,
  };
  process.send?.(served);
});
process.send?.('ready');
