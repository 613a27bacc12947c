import { execFile } from 'node:child_process';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import { createOpenAI } from '@ai-sdk/openai';
import * as anthropicSdk from '@anthropic-ai/sdk';
import { BaseChatModel } from '@langchain/core/language_models/chat_models';
import * as agents from '@openai/agents';
import * as aiSdk from 'ai';
import * as langchainSdk from 'langchain';
import * as openaiSdk from 'openai';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { startScriptedAnthropic } from '../../examples/support/scripted-anthropic.js';
import { assistantMessage, compactionItem, startScriptedOpenAI } from '../../examples/support/scripted-openai.js';
import type { WriteOptions } from '../../src/model/archive.js';
import type { ArchiveEntry, CompactionInstrumentation } from '../../src/node/index.js';
import { newId } from '../core/messages.js';
import { instrument } from '../support/telemetry.js';
import { QUEUES } from './queues.js';

type Owner = { id: string; userId: string };
/** Prepares one turn that forgets its user's secret. `handed` is what the SDK will be given. */
type App = (compaction: CompactionInstrumentation, owner: Owner) => { handed: object; run(): Promise<unknown> };

const openai = await startScriptedOpenAI({
  respond: () => ({ output: [assistantMessage('Noted.')] }),
  compact: () => ({ output: [compactionItem(newId())] }),
});
afterAll(() => openai.close());
agents.setTracingDisabled(true);

class Chat extends BaseChatModel {
  _llmType() {
    return 'scripted';
  }
  override bindTools = () => this;
  _generate = async () => ({ generations: [{ text: 'Noted.', message: new langchainSdk.AIMessage('Noted.') }] });
}

const historyOf = ({ userId }: Owner) => [
  { role: 'user' as const, content: `secret of ${userId}` },
  { role: 'assistant' as const, content: 'Noted.' },
  { role: 'user' as const, content: 'Go on.' },
];

function forgetfulAgent(compaction: CompactionInstrumentation) {
  const { createAgent, summarizationMiddleware } = compaction.manuallyInstrument(langchainSdk);
  const model = new Chat({});
  const middleware = [summarizationMiddleware({ model, trigger: { messages: 3 }, keep: { messages: 1 } })];
  return createAgent({ model, middleware });
}

const APPS: Record<string, App> = {
  'the Agents SDK'(compaction, owner) {
    compaction.manuallyInstrument(agents);
    const agent = new agents.Agent({ name: 'desk', model: new agents.OpenAIResponsesModel(openai.client, 'gpt-5') });
    const initialItems = [agents.user(`secret of ${owner.userId}`)];
    const session = new agents.MemorySession({ sessionId: owner.id, initialItems });
    const sessionInputCallback = (_: unknown, added: agents.AgentInputItem[]) => added;
    return { handed: session, run: () => agents.run(agent, 'Go on.', { session, sessionInputCallback }) };
  },
  LangChain(compaction, owner) {
    const agent = forgetfulAgent(compaction);
    const config = { configurable: { thread_id: owner.id } };
    return { handed: config, run: () => agent.invoke({ messages: historyOf(owner) }, config) };
  },
  ai(compaction, owner) {
    const { generateText } = compaction.manuallyInstrument(aiSdk);
    const model = createOpenAI({ baseURL: openai.baseURL, apiKey: 'scripted' })('gpt-5');
    const messages = historyOf(owner);
    return {
      handed: messages,
      run: () => generateText({ model, messages, prepareStep: (step) => ({ messages: step.messages.slice(-1) }) }),
    };
  },
  'the openai client'(compaction, owner) {
    compaction.manuallyInstrument(openaiSdk);
    const input = historyOf(owner);
    return { handed: input, run: async () => await openai.client.responses.compact({ model: 'gpt-5', input }) };
  },
  traceCompaction(compaction, owner) {
    const items = historyOf(owner);
    return { handed: items, run: () => compaction.traceCompaction({ items }, () => setImmediate(items.slice(-1))) };
  },
};

function setUp(ids: 'equal' | 'different' = 'different') {
  const entries = new Map<string, ArchiveEntry>();
  const options = new Map<string, WriteOptions>();
  const write = async (entry: ArchiveEntry, given: WriteOptions) => {
    entries.set(entry.compactionId, entry);
    options.set(entry.compactionId, given);
    return entry.compactionId;
  };
  const { compaction, records } = instrument({
    archive: { write, read: async () => undefined, search: async () => [] },
  });
  const id = newId();
  const owners = ['ann', 'bob', 'cy'].map((userId) => ({ id: ids === 'equal' ? id : newId(), userId }));
  const bySecret = async <Place>(placeOf: (entry: ArchiveEntry) => Place) => {
    await compaction.flush();
    return [...entries.values()]
      .map((entry) => ({ of: /secret of (\w+)/.exec(JSON.stringify(entry.items))?.[1], ...placeOf(entry) }))
      .sort((one, other) => String(one.of).localeCompare(String(other.of)));
  };
  /** Whose secret each entry holds, and where it is filed. */
  const filed = () => bySecret(({ userId, conversationId }) => ({ userId, id: conversationId }));
  /** The same for the compactions' records. */
  const reported = () =>
    bySecret(({ compactionId }) => {
      const record = records.find(({ id }) => id === compactionId);
      return { userId: record?.userId, id: record?.conversationId };
    });
  /** Each entry is its user's, or nobody's and to be deleted with that user's conversation. */
  const expectSafe = async (expected = owners) => {
    const all = await bySecret((entry) => ({ entry }));
    expect(all.map(({ of }) => of)).toEqual(expected.map(({ userId }) => userId));
    all.forEach(({ entry: { compactionId, conversationId, userId } }, index) => {
      const scope = { conversationId: expected[index].id, userId: expected[index].userId };
      const possibleOwners = options.get(compactionId)?.possibleOwners;
      expect({ conversationId, userId }).toEqual(possibleOwners ? {} : scope);
      if (possibleOwners) expect(possibleOwners).toContainEqual(scope);
    });
  };
  const rightly = owners.map((owner) => ({ of: owner.userId, ...owner }));
  return { compaction, owners, filed, reported, expectSafe, rightly };
}

describe.each(Object.entries(APPS))('%s', (name, app) => {
  describe.each(['equal', 'different'] as const)('with %s ids', (ids) => {
    describe.each(Object.entries(QUEUES))('behind %s', (shape, makeQueue) => {
      test.each(['ends with its job', 'stays open'])('files nothing under another user whose scope %s', async (how) => {
        const { compaction, owners, filed, expectSafe, rightly } = setUp(ids);
        const queue = makeQueue();
        const jobs: Promise<unknown>[] = [];
        const serve = async (owner: Owner) => {
          const job = queue(app(compaction, owner).run);
          jobs.push(job);
          await job;
          if (how === 'stays open') await Promise.all(jobs);
        };
        await Promise.all(owners.map((owner) => compaction.withConversation(owner, () => serve(owner))));

        await expectSafe();
        // That one begins even the first job later, where nothing shows whose it is.
        if (shape !== 'a limiter that awaits each job') expect((await filed())[0]).toEqual(rightly[0]);
      });

      test('files each under the owner that setOwner named', async () => {
        const { compaction, owners, filed, rightly } = setUp(ids);
        const queue = makeQueue();
        await Promise.all(
          owners.map((owner) => {
            const { handed, run } = app(compaction, owner);
            compaction.setOwner(handed, owner);
            return compaction.withConversation(owner, () => queue(run));
          }),
        );

        expect(await filed()).toEqual(rightly);
      });
    });

    test.each(['at once', 'after loading something'])('keeps the owners of concurrent runs begun %s', async (when) => {
      const { compaction, owners, filed, reported, expectSafe, rightly } = setUp(ids);
      const serve = async (owner: Owner, index: number) => {
        if (when !== 'at once') await setTimeout(6 - 2 * index);
        await app(compaction, owner).run();
      };
      await Promise.all(owners.map((owner, index) => compaction.withConversation(owner, () => serve(owner, index))));

      expect(await reported()).toEqual(rightly);
      await expectSafe();
      const hasOwnId = ids === 'different' && ['the Agents SDK', 'LangChain'].includes(name);
      expect(await filed()).toEqual(when === 'at once' || hasOwnId ? rightly : rightly.map(({ of }) => ({ of })));
    });
  });

  test('takes the owner from setOwner alone', async () => {
    const { compaction, owners, filed, rightly } = setUp();
    const { handed, run } = app(compaction, owners[0]);
    compaction.setOwner(handed, owners[0]);
    await run();

    expect(await filed()).toEqual([rightly[0]]);
  });

  test('files nothing under a user inside whose compaction the worker was started', async () => {
    const { compaction, owners, expectSafe } = setUp();
    const [ann, bob] = owners;
    const queue = QUEUES['a worker loop that the first caller started']();
    const items = historyOf(ann);
    await compaction.withConversation(ann, () => compaction.traceCompaction({ items }, () => queue(async () => [])));
    await compaction.withConversation(bob, () => queue(app(compaction, bob).run));

    await expectSafe([ann, bob]);
  });

  test.each(['equal', 'different'] as const)(
    'files nothing under an open scope whose job called no model (%s ids)',
    async (ids) => {
      const { compaction, owners, expectSafe } = setUp(ids);
      const [ann, bob] = owners;
      const queue = QUEUES['a worker on an EventEmitter']();
      let bobs: Promise<unknown> | undefined;
      const anns = compaction.withConversation(ann, () => queue(() => setImmediate()).then(() => bobs));
      bobs = compaction.withConversation(bob, () => queue(app(compaction, bob).run));
      await anns;

      await expectSafe([bob]);
    },
  );
});

test('a loop keeps its owner from turn to turn while other users wait for their tools', async () => {
  const { compaction, owners, filed, rightly } = setUp();
  compaction.manuallyInstrument(openaiSdk);
  const loop = async (owner: Owner) => {
    let input: openaiSdk.OpenAI.Responses.ResponseInput = historyOf(owner);
    for (const content of ['one', 'two']) {
      await openai.client.responses.create({ model: 'gpt-5', input });
      await setTimeout(2);
      input = [...input, { role: 'user', content }];
    }
    await openai.client.responses.compact({ model: 'gpt-5', input });
  };
  await Promise.all(owners.map((owner) => compaction.withConversation(owner, () => loop(owner))));

  expect(await filed()).toEqual(rightly);
});

describe('what withConversation returns keeps its owner when it is read outside', () => {
  const drain = async (source: AsyncIterable<unknown> | Promise<AsyncIterable<unknown>>) => {
    for await (const _ of await source);
  };
  const LAZY: Record<string, (compaction: CompactionInstrumentation, owner: Owner) => Promise<unknown>> = {
    'a generator': (compaction, owner) =>
      drain(
        compaction.withConversation(owner, async function* () {
          yield 'started';
          await setImmediate();
          yield await APPS.traceCompaction(compaction, owner).run();
        }),
      ),
    'a LangChain stream': (compaction, owner) =>
      drain(
        compaction.withConversation(owner, () => forgetfulAgent(compaction).stream({ messages: historyOf(owner) })),
      ),
    'LangChain’s events': (compaction, owner) =>
      drain(
        compaction.withConversation(owner, () =>
          forgetfulAgent(compaction).streamEvents({ messages: historyOf(owner) }, { version: 'v2' }),
        ),
      ),
    async streamText(compaction, owner) {
      const { streamText } = compaction.manuallyInstrument(aiSdk);
      const model = createOpenAI({ baseURL: openai.baseURL, apiKey: 'scripted' })('gpt-5');
      const result = await compaction.withConversation(owner, async () => {
        await setImmediate();
        const messages = historyOf(owner);
        return streamText({ model, messages, prepareStep: () => ({ messages: messages.slice(-1) }) });
      });
      await result.consumeStream();
    },
    async 'Anthropic’s tool runner'(compaction, owner) {
      compaction.manuallyInstrument(anthropicSdk);
      const { baseURL, close } = await startScriptedAnthropic(() => ({
        content: [
          { type: 'compaction', content: newId() },
          { type: 'text', text: 'Noted.' },
        ],
      }));
      onTestFinished(close);
      const client = new anthropicSdk.Anthropic({ baseURL, apiKey: 'scripted' });
      await compaction.withConversation(owner, () =>
        client.beta.messages.toolRunner({
          ...{ model: 'claude', max_tokens: 9, tools: [], thread: false, messages: historyOf(owner) },
          context_management: { edits: [{ type: 'compact_20260112' }] },
        }),
      );
    },
  };

  test.each(Object.entries(LAZY))('%s', async (_, read) => {
    const { compaction, owners, filed, rightly } = setUp();
    for (const owner of owners) await read(compaction, owner);

    expect(await filed()).toEqual(rightly);
  });

  test.each(Object.entries(LAZY))('%s, beside other users', async (_, read) => {
    const { compaction, owners, reported, expectSafe, rightly } = setUp();
    await Promise.all(owners.map((owner) => read(compaction, owner)));

    expect(await reported()).toEqual(rightly);
    await expectSafe();
  });

  test.each(Object.entries(LAZY))('%s, also if it is awaited in a scope further out', async (_, read) => {
    const { compaction, owners, reported, expectSafe, rightly } = setUp();
    // The stream itself is then begun after an await, with no withConversation of its own.
    const plain = Object.assign(Object.create(null), {
      manuallyInstrument: (sdk: object) => compaction.manuallyInstrument(sdk),
      traceCompaction: compaction.traceCompaction.bind(compaction),
      withConversation: (_: Owner, work: () => unknown) => work(),
    });
    const serve = async (owner: Owner) => {
      await setImmediate();
      await read(plain, owner);
    };
    await Promise.all(owners.map((owner) => compaction.withConversation(owner, () => serve(owner))));

    expect(await reported()).toEqual(rightly);
    await expectSafe();
  });

  test('and lends it to nothing that its reader does', async () => {
    const { compaction, owners, filed } = setUp();
    const numbers = compaction.withConversation(owners[0], async function* () {
      yield 1;
    });
    for await (const _ of numbers) await APPS.traceCompaction(compaction, owners[1]).run();

    expect(await filed()).toEqual([{ of: 'bob' }]);
  });
});

test.each([
  ['once where there is an archive', "{ archive: { write: async () => 'ref' } }", 'first', 1],
  ['once where an id is dropped', '{}', 'second', 1],
  ['not at all where nothing is lost by it', '{}', 'first', 0],
])('doubt is told %s', async (_, config, run, times) => {
  const program = `
    import { CompactionInstrumentation } from './src/node/index.ts';
    const compaction = new CompactionInstrumentation(${config});
    const first = () => compaction.traceCompaction({ items: [{ role: 'user', content: 'hi' }] }, () => []);
    const second = () => (first(), first());
    for (const id of ['a', 'b', 'c']) compaction.withConversation(id, () => void setTimeout(${run}));`;
  const { stderr } = await promisify(execFile)(process.execPath, [
    '--import=tsx',
    '--input-type=module',
    '-e',
    program,
  ]);

  expect(stderr.match(/compaction\.setOwner/g) ?? []).toHaveLength(times);
});
