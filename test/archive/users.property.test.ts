// Users share one process, one model and its queue. The app itself counts what it cuts.
import { setImmediate, setTimeout } from 'node:timers/promises';
import { createOpenAI } from '@ai-sdk/openai';
import { ChatOpenAI } from '@langchain/openai';
import * as aiSdk from 'ai';
import Bottleneck from 'bottleneck';
import fc from 'fast-check';
import fastq from 'fastq';
import * as langchainSdk from 'langchain';
import * as openaiSdk from 'openai';
import PQueue from 'p-queue';
import { afterAll, expect, test } from 'vitest';
import type { CompactionInstrumentation } from '../../src/node/index.js';
import { wordsFor } from '../stores/replicas/model.js';
import { startModelServer } from '../support/model-server.js';
import { instrument } from '../support/telemetry.js';
import { QUEUES as HAND_WRITTEN, type Queue } from './queues.js';
import { scratch } from './support.js';

type Message = { role: 'user' | 'assistant'; content: string };
type Ask = (messages: Message[]) => Promise<string>;

const STOCK = {
  hi: 'Hello! How can I help you today?',
  'Thank you so much for this!': 'You are welcome! Anything else?',
};
const SUMMARISE = 'Put all this in a nutshell.';
const secretsIn = (value: unknown) => [...new Set(JSON.stringify(value).match(/SECRET\d+X/g))];

const server = await startModelServer(async ({ entries, number }) => {
  await setTimeout(number % 3);
  return STOCK[entries.at(-1).text] ?? `On ${secretsIn(entries)}: ${wordsFor(`reply ${number}`, 10)}.`;
});
afterAll(() => server.close());
const baseURL = `${server.url}/v1`;

const QUEUES: Record<string, () => Queue> = {
  ...HAND_WRITTEN,
  none: () => (job) => job(),
  fastq: () => fastq.promise((job: () => Promise<never>) => job(), 2).push,
  Bottleneck() {
    const limiter = new Bottleneck({ maxConcurrent: 2 });
    return (job) => limiter.schedule(job);
  },
  'p-queue'() {
    const queue = new PQueue({ concurrency: 2 });
    return (job) => queue.add(job);
  },
};

function queuedModel(queue: Queue) {
  const middleware = {
    specificationVersion: 'v4',
    wrapGenerate: ({ doGenerate }) => queue(doGenerate),
    wrapStream: ({ doStream }) => queue(doStream),
  } as const;
  return aiSdk.wrapLanguageModel({ model: createOpenAI({ baseURL, apiKey: 'dummy' }).chat('m'), middleware });
}

/** In those marked `isHidden`, we see no call until it has waited in the queue. */
const APPS: Record<string, { isHidden?: true; start(compaction: CompactionInstrumentation, queue: Queue): Ask }> = {
  'bare fetch': {
    isHidden: true,
    start: (_, queue) => (messages) =>
      queue(async () => {
        const body = JSON.stringify({ model: 'm', messages });
        const response = await fetch(`${baseURL}/chat/completions`, { method: 'POST', body });
        return (await response.json()).choices[0].message.content;
      }),
  },
  'a bundled SDK': {
    isHidden: true,
    start(_, queue) {
      const model = queuedModel(queue);
      return async (messages) => await aiSdk.streamText({ model, messages }).text;
    },
  },
  'a queue in the client’s fetch': {
    start(compaction, queue) {
      const { OpenAI } = compaction.manuallyInstrument(openaiSdk);
      const client = new OpenAI({ baseURL, apiKey: 'dummy', fetch: (...args) => queue(() => fetch(...args)) });
      return async (messages) =>
        (await client.chat.completions.create({ model: 'm', messages })).choices[0].message.content;
    },
  },
  'generateText with middleware': {
    start(compaction, queue) {
      const [{ generateText }, model] = [compaction.manuallyInstrument(aiSdk), queuedModel(queue)];
      return async (messages) => (await generateText({ model, messages })).text;
    },
  },
  'streamText with middleware': {
    start(compaction, queue) {
      const [{ streamText }, model] = [compaction.manuallyInstrument(aiSdk), queuedModel(queue)];
      return async (messages) => await streamText({ model, messages }).text;
    },
  },
  'ChatOpenAI’s own queue': {
    start(compaction) {
      compaction.manuallyInstrument(langchainSdk);
      const model = new ChatOpenAI({ model: 'm', apiKey: 'dummy', maxConcurrency: 2, configuration: { baseURL } });
      return async (messages) => (await model.invoke(messages)).text;
    },
  },
};

const people = fc.array(
  fc.record({
    naming: fc.constantFrom('setOwner', 'setOwner once', 'withConversation', 'label', 'guest'),
    forgets: fc.constantFrom('by a window', 'by a summary', 'by traceCompaction'),
    greets: fc.boolean(),
    thanksAt: fc.integer({ min: 2, max: 9 }),
    pauses: fc.array(fc.nat(4), { minLength: 3, maxLength: 3 }),
  }),
  { minLength: 3, maxLength: 7 },
);

test.each(Object.entries(APPS))('users stay apart, and those who are named are served in full: %s', async (_, app) => {
  const stories = fc.tuple(people, fc.constantFrom(...Object.keys(QUEUES)), fc.boolean());
  let run = 0;
  await fc.assert(
    fc.asyncProperty(stories, async ([users, queueName, shareId]) => {
      const { archive } = scratch();
      const { compaction, records } = instrument({ archive });
      const send = app.start(compaction, QUEUES[queueName]());
      const owners = users.map((_, index) => ({ id: shareId ? 'chat' : `chat ${index}`, userId: `SECRET${index}X` }));
      run++;

      async function converse({ naming, forgets, greets, thanksAt, pauses }: (typeof users)[0], index: number) {
        const owner = owners[index];
        const history: Message[] = naming === 'setOwner once' ? compaction.setOwner([], owner) : [];
        const named = <Result>(messages: Message[], call: () => Promise<Result>) => {
          if (naming === 'setOwner') compaction.setOwner(messages, owner);
          if (naming === 'withConversation') return compaction.withConversation(owner, call);
          return naming === 'label' ? compaction.withConversation(owner, () => setImmediate().then(call)) : call();
        };
        const ask = (messages: Message[]) => named(messages, () => send(messages));
        const summarized = async (): Promise<Message[]> => [
          { role: 'user', content: `Earlier: ${await ask([...history, { role: 'user', content: SUMMARISE }])}` },
          ...history.slice(-4),
        ];
        let cuts = 0;
        for (let turn = 0; turn < 8; turn++) {
          await setTimeout(pauses[turn % 3]);
          if (history.length > 7) {
            cuts++;
            const announced = () => named(history, () => compaction.traceCompaction({ items: history }, summarized));
            const next = await {
              'by a window': () => history.slice(-4),
              'by a summary': summarized,
              'by traceCompaction': announced,
            }[forgets]();
            history.splice(0, Infinity, ...next);
          }
          const stock = Object.keys(STOCK)[greets && turn === 0 ? 0 : turn === thanksAt ? 1 : -1];
          history.push({
            role: 'user',
            content: stock ?? `${owner.userId} asks ${wordsFor(`${run} ${index} ${turn}`, 6)}?`,
          });
          history.push({ role: 'assistant', content: await ask(history) });
        }
        return cuts;
      }

      try {
        // Somebody has been named before, as on any server that has run for a while.
        compaction.withConversation('earlier', () => {});
        const cuts = await Promise.all(users.map(converse));
        await compaction.flush();

        expect(records).toHaveLength(cuts.reduce((sum, each) => sum + each));
        for (const record of records) {
          const entry = await archive.read(record.archiveRef);
          expect(record.warnings.includes('archive_failed')).toBe(entry === undefined);
          if (entry) expect(secretsIn(entry)).toEqual([record.userId]);
          if (record.conversationId && record.part.content) expect(secretsIn(record.part)).toEqual([record.userId]);
        }
        for (const [index, { id: conversationId, userId }] of owners.entries()) {
          const { naming } = users[index];
          const own = records.filter((record) => record.userId === userId && record.archiveRef);
          if (naming.startsWith('setOwner') || (naming === 'withConversation' && !app.isHidden))
            expect(own, `${userId}, by ${naming}`).toHaveLength(cuts[index]);
          const recalled = await compaction.recall('SECRET', { conversationId, userId, limit: 99 });
          expect(secretsIn(recalled)).toEqual(own.length > 0 ? [userId] : []);
          expect(await archive.deleteConversation({ conversationId, userId })).toBe(own.length);
          expect(await archive.search(userId)).toEqual([]);
        }
      } finally {
        compaction.disable();
      }
    }),
    {
      seed: Number(process.env.FAULTS_SEED ?? 1),
      numRuns: 6 * Number(process.env.FAULTS_SCALE ?? 1),
      endOnFailure: true,
    },
  );
});

test("a turn that a queue runs inside another user's compaction is no summariser, though both were just thanked", async () => {
  const { compaction, records } = instrument();
  const send = APPS['bare fetch'].start(compaction, QUEUES.none());
  const say = async (history: Message[], content: string) => {
    history.push({ role: 'user', content });
    history.push({ role: 'assistant', content: await send(history) });
  };
  const [mine, theirs]: Message[][] = [[], []];
  for (const [index, history] of [mine, theirs].entries()) {
    await say(history, `What about ${wordsFor(`thanked ${index}`, 6)}?`);
    await say(history, Object.keys(STOCK)[1]);
  }

  await compaction.traceCompaction({ items: mine }, () => say(theirs, 'And tomorrow?').then(() => mine.slice(-2)));
  await compaction.flush();

  expect(records).toMatchObject([{ itemsRemoved: 2 }]);
  expect(records[0].summarizerModel).toBeUndefined();
});
