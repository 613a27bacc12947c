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
import type { ArchiveEntry, CompactionInstrumentation } from '../../src/node/index.js';
import { newId } from '../core/messages.js';
import { startApp, user } from '../inference/app.js';
import { startModelServer } from '../support/model-server.js';
import { exported, instrument } from '../support/telemetry.js';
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
  const write = async (entry: ArchiveEntry) => {
    entries.set(entry.compactionId, entry);
    return entry.compactionId;
  };
  const { compaction, records } = instrument({
    archive: { write, read: async () => undefined, search: async () => [] },
  });
  const id = newId();
  const owners = ['ann', 'bob', 'cy'].map((userId) => ({ id: ids === 'equal' ? id : newId(), userId }));
  /** Whose secret each entry holds, and where it is filed. */
  const filed = async () => {
    await compaction.flush();
    return [...entries.values()]
      .map(({ items, userId, conversationId }) => ({
        of: /secret of (\w+)/.exec(JSON.stringify(items))?.[1],
        userId,
        id: conversationId,
      }))
      .sort((one, other) => String(one.of).localeCompare(String(other.of)));
  };
  const rightly = owners.map((owner) => ({ of: owner.userId, ...owner }));
  /** Each of so many losses is filed under its own user, or is said not to be archived. */
  const expectSafe = async (losses = owners.length) => {
    const all = await filed();
    expect(rightly).toEqual(expect.arrayContaining(all));
    expect(records).toHaveLength(losses);
    expect(records.filter(({ warnings }) => warnings.includes('archive_failed'))).toHaveLength(losses - all.length);
  };
  const idsOnSpans = () => exported.compactions().map((span) => span['gen_ai.conversation.id']);
  return { compaction, records, owners, filed, expectSafe, rightly, idsOnSpans };
}

describe.each(Object.entries(APPS))('%s', (_, app) => {
  describe.each(['equal', 'different'] as const)('with %s ids', (ids) => {
    describe.each(Object.entries(QUEUES))('behind %s', (_, makeQueue) => {
      test('files nothing under another user', async () => {
        const { compaction, owners, expectSafe } = setUp(ids);
        const queue = makeQueue();
        await Promise.all(
          owners.map((owner) => compaction.withConversation(owner, () => queue(app(compaction, owner).run))),
        );

        await expectSafe();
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

      test('files each under the withConversation that is right around its call', async () => {
        const { compaction, owners, filed, rightly } = setUp(ids);
        const queue = makeQueue();
        await Promise.all(
          owners.map((owner) => queue(() => compaction.withConversation(owner, app(compaction, owner).run))),
        );

        expect(await filed()).toEqual(rightly);
      });
    });

    test('a withConversation that has awaited is only a label', async () => {
      const { compaction, records, owners, filed, expectSafe, idsOnSpans } = setUp(ids);
      const serve = async (owner: Owner) => {
        await setTimeout(2);
        await app(compaction, owner).run();
      };
      await Promise.all(owners.map((owner) => compaction.withConversation(owner, () => serve(owner))));

      expect(await filed()).toEqual([]);
      await expectSafe();
      expect(idsOnSpans().sort()).toEqual(owners.map(({ id }) => id).sort());
      expect(records.flatMap((record) => record.userId ?? [])).toEqual([]);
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

    await expectSafe(2);
  });
});

test('a guest’s compaction that a queue runs inside another’s is a compaction of its own', async () => {
  const { compaction, owners, filed, rightly } = setUp();
  const items = historyOf(owners[0]);
  const guests = [{ role: 'user', content: 'secret of nobody' }];
  await compaction.traceCompaction({ items, conversationId: owners[0].id, userId: 'ann' }, async () => {
    await setImmediate();
    compaction.withConversation(undefined, () => compaction.traceCompaction({ items: guests }, () => []));
    return [];
  });

  expect(await filed()).toEqual([rightly[0]]);
  expect(
    exported
      .compactions()
      .map((span) => span.items_removed)
      .sort(),
  ).toEqual([1, 3]);
});

test('a label never stands beside content in a listener’s record', async () => {
  const { compaction, records, idsOnSpans } = setUp();
  const items = historyOf({ id: '', userId: 'ann' });
  await compaction.withConversation({ id: 'trip', userId: 'ann' }, async () => {
    await setImmediate();
    compaction.traceCompaction({ items, strategy: 'summarize' }, () => [
      { role: 'user', content: 'She has a secret.' },
    ]);
    compaction.traceCompaction({ items: historyOf({ id: '', userId: 'bob' }) }, () => []);
  });

  await compaction.flush();

  expect(records.map(({ conversationId, userId, part }) => [conversationId, userId, part.content])).toEqual([
    [undefined, undefined, 'She has a secret.'],
    ['trip', undefined, undefined],
  ]);
  expect(JSON.stringify(records)).not.toContain('isLabeled');
  expect(idsOnSpans()).toEqual(['trip', 'trip']);
});

test('a loop keeps its owner from turn to turn while other users wait for their tools', async () => {
  const { compaction, owners, filed, rightly } = setUp();
  compaction.manuallyInstrument(openaiSdk);
  const loop = async (owner: Owner) => {
    const content = `Look into the secret of ${owner.userId}, and tell me all that you can find out about it by tomorrow.`;
    let input: openaiSdk.OpenAI.Responses.ResponseInput = [{ role: 'user', content }];
    for (const content of ['one', 'two']) {
      const { output } = await openai.client.responses.create({ model: 'gpt-5', input });
      await setTimeout(2);
      input = [...input, ...(output as never[]), { role: 'user', content }];
    }
    await openai.client.responses.compact({ model: 'gpt-5', input });
  };
  await Promise.all(owners.map((owner) => compaction.withConversation(owner, () => loop(owner))));

  expect(await filed()).toEqual(rightly);
});

describe('what withConversation returns keeps its id when it is read outside', () => {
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
    const { compaction, owners, expectSafe, idsOnSpans } = setUp();
    await Promise.all(owners.map((owner) => read(compaction, owner)));

    await expectSafe();
    expect(idsOnSpans().sort()).toEqual(owners.map(({ id }) => id).sort());
  });

  test.each(['a LangChain stream', 'LangChain’s events', 'Anthropic’s tool runner'])(
    '%s has that owner for sure',
    async (name) => {
      const { compaction, owners, filed, rightly } = setUp();
      await Promise.all(owners.map((owner) => LAZY[name](compaction, owner)));

      expect(await filed()).toEqual(rightly);
    },
  );

  test('a generator that is not async', async () => {
    const { compaction, owners, idsOnSpans } = setUp();
    const steps = compaction.withConversation(owners[0], function* () {
      yield 'started';
      yield compaction.traceCompaction({ items: historyOf(owners[0]) }, () => []);
    });

    expect([...steps]).toHaveLength(2);
    await compaction.flush();
    expect(idsOnSpans()).toEqual([owners[0].id]);
  });

  test('a worker that is returned for job after job has the id of the latest', async () => {
    const { compaction, owners, idsOnSpans } = setUp();
    const worker = (async function* () {
      yield await APPS.traceCompaction(compaction, owners[1]).run();
    })();
    for (let job = 0; job < 10_000; job++) compaction.withConversation(owners[0], () => worker);
    await drain(compaction.withConversation(owners[1], () => worker));

    expect(idsOnSpans()).toEqual([owners[1].id]);
  });

  test('and lends it to nothing that its reader does', async () => {
    const { compaction, owners, idsOnSpans } = setUp();
    const numbers = compaction.withConversation(owners[0], async function* () {
      yield 1;
    });
    for await (const _ of numbers) await APPS.traceCompaction(compaction, owners[1]).run();

    expect(idsOnSpans()).toEqual([undefined]);
  });
});

test.each([
  ['once where there is an archive', "{ archive: { write: async () => 'ref' } }", 1],
  ['not at all where there is none', '{}', 0],
])('a loss with no sure owner is told %s', async (_, config, times) => {
  const program = `
    import { CompactionInstrumentation } from './src/node/index.ts';
    const compaction = new CompactionInstrumentation(${config});
    const first = () => compaction.traceCompaction({ items: [{ role: 'user', content: 'hi' }] }, () => []);
    for (const id of ['a', 'b', 'c']) compaction.withConversation(id, () => void setTimeout(first));`;
  const { stderr } = await promisify(execFile)(process.execPath, [
    '--import=tsx',
    '--input-type=module',
    '-e',
    program,
  ]);

  expect(stderr.match(/compaction\.setOwner/g) ?? []).toHaveLength(times);
});

describe('over bare fetch', () => {
  const THANKS = ['Thank you so much for all of this!', 'You are welcome! Is there anything else that I can do?'];

  test('a guest who was given the same answers from a cache is not taken for a user who is named on each turn', async () => {
    const { compaction, owners, filed } = setUp();
    const { send } = await startApp();
    const history = [];
    for (const text of ['What are your opening hours?', 'And where do I find the shop?']) {
      history.push(user(text));
      const answer = `As to "${text}", our leaflet has all that there is to know.`;
      history.push((await compaction.withConversation(owners[0], () => send(history, { answer }))).reply);
    }
    for (const text of ['The secret of nobody is mine.', 'Is that so?', 'Are you sure?', 'And now?']) {
      history.push(user(text));
      history.push((await send(history.slice(-3))).reply);
    }

    expect(await filed()).toEqual([]);
  });

  test('named users whose windows hold only the same stock turns have their losses filed, behind a queue too', async () => {
    const { compaction, owners, filed, rightly } = setUp();
    const server = await startModelServer(({ entries, number }) =>
      entries.at(-1).text === THANKS[0] ? THANKS[1] : `Answer ${number}.`,
    );
    onTestFinished(server.close);
    const queue = QUEUES['a worker on an EventEmitter']();
    const chat = async (owner: Owner) => {
      const history = [];
      for (const content of [`The secret of ${owner.userId} is this.`, THANKS[0], THANKS[0]]) {
        history.push({ role: 'user', content });
        const body = JSON.stringify({ model: 'm', messages: compaction.setOwner(history.slice(-3), owner) });
        const reply = await queue(async () =>
          (await fetch(`${server.url}/chat/completions`, { method: 'POST', body })).json(),
        );
        history.push(reply.choices[0].message);
      }
    };
    await Promise.all(owners.map(chat));

    expect(await filed()).toEqual(rightly);
  });
});

test('the id that setOwner gives takes the place of the session’s own', async () => {
  const { compaction, owners, filed, rightly } = setUp();
  const { handed, run } = APPS['the Agents SDK'](compaction, { id: newId(), userId: 'ann' });
  compaction.setOwner(handed, owners[0]);
  await run();

  expect(await filed()).toEqual([rightly[0]]);
});

test('behind middleware, a fetch of the app’s that names the conversation gives the loss its owner', async () => {
  const { compaction, owners, filed, rightly } = setUp();
  const { generateText, wrapLanguageModel } = compaction.manuallyInstrument(aiSdk);
  const server = await startModelServer(({ number }) => `Answer ${number}.`);
  onTestFinished(server.close);
  const named: typeof fetch = (...args) => compaction.withConversation(owners[0], () => fetch(...args));
  const model = wrapLanguageModel({
    model: createOpenAI({ baseURL: `${server.url}/v1`, apiKey: 'scripted', fetch: named }).chat('gpt-5'),
    middleware: aiSdk.defaultSettingsMiddleware({ settings: { maxOutputTokens: 100 } }),
  });
  const messages = [];
  // As when a queue runs her job in the context of whoever came before.
  await compaction.withConversation(owners[1], async () => {
    await setImmediate();
    for (const content of ['The secret of ann is this.', 'Is that so?', 'Are you sure?']) {
      messages.push({ role: 'user', content });
      messages.push({ role: 'assistant', content: (await generateText({ model, messages: messages.slice(-3) })).text });
    }
  });

  expect(await filed()).toEqual([rightly[0]]);
});

test.each(Object.entries(QUEUES))(
  'a request that %s sends while a client’s call is open is one of its own',
  async (_, makeQueue) => {
    const { compaction, records } = setUp();
    const { OpenAI } = compaction.manuallyInstrument(openaiSdk);
    const server = await startModelServer(({ number }) => `This is what there is to say to question ${number}.`);
    onTestFinished(server.close);
    const queue = makeQueue();
    const queued: typeof fetch = (...args) => queue(() => fetch(...args));
    const client = new OpenAI({ baseURL: `${server.url}/v1`, apiKey: 'scripted', fetch: queued });
    const [anns, bobs] = [[], []];
    for (let turn = 0; turn < 4; turn++) {
      anns.push({ role: 'user', content: `What is step ${turn} of the recipe?` });
      bobs.push({ role: 'user', content: `Where does leg ${turn} of the tour end?` });
      const first = client.chat.completions.create({ model: 'm', messages: anns });
      await setImmediate();
      const body = JSON.stringify({ model: 'm', messages: bobs.slice(-3) });
      const second = queued(`${server.url}/v1/chat/completions`, { method: 'POST', body });
      bobs.push((await (await second).json()).choices[0].message);
      anns.push((await first).choices[0].message);
    }
    await compaction.flush();

    expect(records).toMatchObject([{ itemsRemoved: 2 }, { itemsRemoved: 2 }]);
  },
);
