import { cpSync, readdirSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import * as adk from '@google/adk';
import { BaseChatModel } from '@langchain/core/language_models/chat_models';
import { MemorySaver, MessagesAnnotation, StateGraph } from '@langchain/langgraph';
import * as langchainSdk from 'langchain';
import * as openaiSdk from 'openai';
import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { startScriptedGemini } from '../../examples/support/scripted-gemini.js';
import { assistantMessage, compactionItem, startScriptedOpenAI } from '../../examples/support/scripted-openai.js';
import { type ArchiveHit, fileArchive } from '../../src/node/index.js';
import { newId, turns } from '../core/messages.js';
import { instrument } from '../support/telemetry.js';
import { entryOf, scratch } from './support.js';

function setUp() {
  const disk = scratch();
  return { ...disk, ...instrument({ archive: disk.archive, archiveTimeoutMs: 100_000 }) };
}

class Chat extends BaseChatModel {
  constructor(readonly reply: (messages: langchainSdk.BaseMessage[]) => object = () => ({})) {
    super({});
  }
  _llmType() {
    return 'scripted';
  }
  override bindTools = () => this;
  async _generate(messages: langchainSdk.BaseMessage[]) {
    const message = new langchainSdk.AIMessage({ content: 'Noted.', ...this.reply(messages) });
    return { generations: [{ text: message.text, message }] };
  }
}

describe('what a nested history lost is recalled and deleted with its conversation', () => {
  test.each(['a node', 'a tool'])('a LangChain agent in %s', async (place) => {
    const { compaction, archive, files } = setUp();
    const { createAgent, summarizationMiddleware, tool } = compaction.manuallyInstrument(langchainSdk);
    const model = new Chat();
    const middleware = [summarizationMiddleware({ model, trigger: { messages: 3 }, keep: { messages: 1 } })];
    const inner = createAgent({ model, middleware });
    const messages = ['locker 12', 'and', 'more'].map((content) => ({ role: 'user', content }));
    const ask = tool(async () => (await inner.invoke({ messages })).messages.at(-1)?.text, {
      name: 'ask',
      schema: z.object({}),
    });
    const asking = new Chat((sent) =>
      sent.at(-1)?.type === 'human' ? { tool_calls: [{ id: newId(), name: 'ask', args: {} }] } : {},
    );
    const checkpointer = new MemorySaver();
    const outer =
      place === 'a node'
        ? new StateGraph(MessagesAnnotation)
            .addNode('desk', inner.graph)
            .addEdge('__start__', 'desk')
            .compile({ checkpointer })
        : createAgent({ model: asking, tools: [ask], checkpointer });
    const id = newId();
    await outer.invoke({ messages }, compaction.setOwner({ configurable: { thread_id: id } }, { id, userId: 'ann' }));
    await compaction.flush();

    const ids = { conversationId: id, userId: 'ann' };
    expect(await compaction.recall('locker 12', ids)).toHaveLength(1);
    expect(await archive.deleteConversation(ids)).toBe(1);
    expect(files()).toEqual([]);
  });

  test('an agent in ADK’s AgentTool', async () => {
    const { compaction, archive, files } = setUp();
    compaction.manuallyInstrument(adk);
    adk.setLogLevel(adk.LogLevel.ERROR);
    const gemini = await startScriptedGemini(async ({ model, body }) => {
      await setTimeout(3);
      const request = body.contents.at(-1)?.parts?.[0]?.text;
      const isAsking = model === 'gemini-2.5-pro' && request;
      return { parts: [isAsking ? { functionCall: { name: 'scout', args: { request } } } : { text: 'Noted.' }] };
    });
    onTestFinished(gemini.close);
    const scout = new adk.LlmAgent({
      name: 'scout',
      model: gemini.model(adk.Gemini, 'gemini-2.5-flash'),
      contextCompactors: [new adk.TruncatingContextCompactor({ threshold: 1 })],
    });
    const tools = [new adk.AgentTool({ agent: scout })];
    const agent = new adk.LlmAgent({ name: 'planner', model: gemini.model(adk.Gemini, 'gemini-2.5-pro'), tools });
    const runner = new adk.InMemoryRunner({ agent, appName: 'travel' });
    const session = { appName: 'travel', userId: 'ann', sessionId: newId() };
    await runner.sessionService.createSession(session);
    for (const text of ['locker 12', 'Thanks.'])
      for await (const _ of runner.runAsync({ ...session, newMessage: { role: 'user', parts: [{ text }] } }));
    await compaction.flush();

    const ids = { conversationId: session.sessionId, userId: 'ann', appName: 'travel' };
    expect(await compaction.recall('locker 12', { ...ids, appName: 'billing' })).toEqual([]);
    expect(await compaction.recall('locker 12', ids)).toHaveLength(1);
    expect(await archive.deleteConversation(ids)).toBe(1);
    expect(files()).toEqual([]);
  });
});

describe('in an archive of version 0.1.0, which has them under a made-up appName', () => {
  const placesOf = (hits: ArchiveHit[]) =>
    hits.map(({ item }) => /locker code of ([^"]+)/.exec(JSON.stringify(item))?.[1]).sort();
  function open() {
    const opened = setUp();
    cpSync(new URL('nested-under-app-name', import.meta.url), opened.dir, { recursive: true });
    return opened;
  }

  test.each([
    [{ userId: 'ann' }, ['ann in a node', 'ann in a tool']],
    [{ userId: 'bob' }, ['bob in a node']],
    [{ userId: 'ann', appName: 'travel' }, ['ann in an AgentTool']],
    [{}, []],
  ])('%o reaches its own and no other', async (owner, own: string[]) => {
    const { compaction, archive } = open();
    const ids = { conversationId: 'trip', ...owner };
    const all = placesOf(await archive.search('locker'));

    expect(all).toHaveLength(6);
    expect(placesOf(await compaction.recall('locker', ids))).toEqual(own);
    expect(await archive.deleteConversation(ids)).toBe(own.length);
    expect(placesOf(await archive.search('locker'))).toEqual(all.filter((place) => !own.includes(String(place))));
  });

  test('an app that is named after its agent is known for an app once it has written again', async () => {
    const { archive } = open();
    const ids = { conversationId: 'trip', userId: 'ann' };
    await archive.write(entryOf([{ author: 'scout' }], { ...ids, appName: 'scout' }));

    expect(await archive.deleteConversation({ ...ids, appName: 'travel' })).toBe(0);
  });
});

describe('a deletion is not undone', () => {
  test('by a compaction that was under way, even in another archive object; a later one is kept', async () => {
    const { compaction, dir, files, records } = setUp();
    const ids = { conversationId: newId(), userId: 'ann' };
    await compaction.traceCompaction({ items: turns(2), ...ids }, async (step) => {
      await step.preserve(turns(1, 1));
      expect(await fileArchive(dir).deleteConversation(ids)).toBe(1);
      return [];
    });
    await compaction.flush();
    expect(files()).toEqual([]);
    expect(records[0].warnings).not.toContain('archive_failed');
    expect(records[0].archiveRef).toBeUndefined();

    await compaction.traceCompaction({ items: turns(1), ...ids }, async () => []);
    expect(files()).toHaveLength(1);
  });

  test('by a reply that was on its way', async () => {
    const { compaction, archive, files, records } = setUp();
    compaction.manuallyInstrument(openaiSdk);
    const conversationId = newId();
    const { client, close } = await startScriptedOpenAI({
      async respond() {
        await archive.deleteConversation({ conversationId });
        return { output: [compactionItem('So far.'), assistantMessage('Noted.')] };
      },
    });
    onTestFinished(close);
    const context_management = [{ type: 'compaction', compact_threshold: 1000 }];
    await compaction.withConversation(conversationId, () =>
      client.responses.create({ model: 'gpt-5', input: turns(3), context_management }),
    );
    await compaction.flush();

    expect(records).toMatchObject([{ itemsRemoved: 6 }]);
    expect(records[0].archiveRef).toBeUndefined();
    expect(files()).toEqual([]);
  });
});

test('a deletion whose note a power cut has emptied does not keep later entries out', async () => {
  const { dir, archive, files } = scratch();
  await archive.deleteConversation({ conversationId: 'chat' });
  const notes = join(dir, 'archive', 'deleted');
  for (const name of readdirSync(notes)) truncateSync(join(notes, name));

  await archive.write(entryOf(['locker 12']));
  expect(files()).toHaveLength(1);
});
