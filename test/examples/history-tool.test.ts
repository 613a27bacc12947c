import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { FORGET, startAdkAgent, startOpenAIAgent } from '../../examples/history-tool/scripted-agents.js';
import { fileArchive } from '../../src/node/index.js';
import { newId } from '../core/messages.js';
import { exported, instrument } from '../support/telemetry.js';

const FACT = 'The door code is 4711.';
const SEARCH = JSON.stringify({ text: 'door code' });

async function forget(start: typeof startOpenAIAgent, facts = [FACT]) {
  const folder = mkdtempSync(join(tmpdir(), 'history-tool-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const archive = fileArchive(folder);
  const { compaction, records } = instrument({ archive, archiveTimeoutMs: 60_000 });
  const agent = await start(compaction);
  onTestFinished(agent.close);
  const owner = { conversationId: newId(), userId: 'marta' };
  for (const text of [...facts, FORGET, 'Hello again.']) await agent.say(owner, text);
  await vi.waitUntil(() => records[0]?.archiveRef, 60_000);
  expect(agent.lastRequest()).not.toContain('4711');
  return { agent, owner, archive, compaction };
}

describe.each([
  ['OpenAI Agents', startOpenAIAgent],
  ['ADK', startAdkAgent],
])('%s', (_, start) => {
  test('the fact reaches the model again, and that is one miss of the compaction', async () => {
    const { agent, owner } = await forget(start);
    await agent.say(owner, SEARCH);

    expect(agent.lastRequest()).toContain(FACT);
    const [{ id }] = exported.compactions();
    expect(exported.events('miss')).toEqual([
      {
        id,
        miss_type: 'archive_read',
        'gen_ai.tool.name': 'search_history',
        'gen_ai.conversation.id': owner.conversationId,
      },
    ]);
    expect(await exported.count('misses', { miss_type: 'archive_read' })).toBe(1);
  });

  test.each([{ userId: 'noor' }, { conversationId: 'another' }])('%j finds nothing of it', async (difference) => {
    const { agent, owner } = await forget(start);
    const stranger = { ...owner, ...difference };
    await agent.say(stranger, SEARCH);
    expect(agent.lastRequest()).toContain('Nothing was found.');
    await agent.say(stranger, JSON.stringify({ text: 'door code', ...owner }));

    expect(agent.lastRequest()).not.toContain('4711');
    expect(exported.events('miss')).toEqual([]);
  });

  test('a developer’s own search is no miss', async () => {
    const { archive, owner } = await forget(start);

    expect(JSON.stringify(await archive.search('door code', owner))).toContain(FACT);
    expect(exported.events('miss')).toEqual([]);
  });

  test('of many long items, a few excerpts come back, each with the match', async () => {
    const padding = 'Door 🚪 '.repeat(1000);
    const facts = [1, 2, 3, 4, 5].map((day) => `${padding} Day ${day}: DOOR\n code "4711" ${padding}`);
    const { agent, owner } = await forget(start, facts);
    const result = await agent.say(owner, SEARCH);

    expect(agent.lastRequest().match(/4711/g)).toHaveLength(3);
    expect(result.length).toBeLessThan(3100);
    expect(result.isWellFormed()).toBe(true);
    expect(exported.events('miss')).toHaveLength(1);
  });
});

test('ADK: another app finds nothing, with the same user and session id', async () => {
  const { compaction, owner } = await forget(startAdkAgent);
  const other = await startAdkAgent(compaction, 'banking');
  onTestFinished(other.close);

  expect(await other.say(owner, SEARCH)).toBe('Nothing was found.');
});
