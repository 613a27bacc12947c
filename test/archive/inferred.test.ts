import { readFileSync, statSync, utimesSync } from 'node:fs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { type Archive, fileArchive } from '../../src/node/index.js';
import { APIS, type App, type Message, startApp, user } from '../inference/app.js';
import { converse } from '../inference/conversation.js';
import { DROPPING, SUMMARIZING } from '../inference/ways.js';
import { instrument } from '../support/telemetry.js';
import { itemsOf, scratch } from './support.js';

const SYSTEM = 'You are a travel agent. Keep your answers short.';
const listIn = ({ body }) => (body.messages ?? body.input ?? body.contents).filter(({ role }) => role !== 'system');
/** The cache mark moves with each request. */
const spelt = (entry) => JSON.stringify(entry, (key, value) => (key === 'cache_control' ? undefined : value));

describe.each(APIS)('over %s, the archive holds what the model stopped receiving', (api) => {
  test.each(Object.entries({ ...DROPPING, ...SUMMARIZING }))('in a loop that %s', async (_, way) => {
    const { archive } = scratch();
    const { compaction, records } = instrument({ archive });
    const app = await startApp();
    const chat = converse(app, way, { api, system: SYSTEM });
    const turns = [];
    const send = app.send;
    app.send = async (list, call) => {
      const sent = await send(list, call);
      if (list === chat.history) turns.push(sent);
      return sent;
    };
    for (let turn = 0; turn < 10; turn++) await chat.turn();
    await compaction.flush();

    const losses = turns.slice(1).flatMap(({ received }, index) => {
      const { received: earlier, reply } = turns[index];
      const left = listIn(received).map(spelt);
      const gone = listIn(earlier).filter((entry) => {
        const at = left.indexOf(spelt(entry));
        return at < 0 || !left.splice(at, 1);
      });
      const isReplyGone = !received.entries.some(({ id, text }) => (reply.id ? id === reply.id : text === reply.text));
      const replies = isReplyGone ? [expect.stringContaining(reply.id ?? reply.text)] : [];
      return gone.length + replies.length > 0 ? [[...gone.map(spelt), ...replies]] : [];
    });
    const entries = await Promise.all(records.map(({ archiveRef }) => archive.read(archiveRef)));
    expect(losses.length).toBeGreaterThan(0);
    expect(entries.map((entry) => itemsOf(entry).map(spelt))).toEqual(losses);
    expect(entries.map(({ summary }) => summary)).toEqual(records.map(({ part }) => part.content));
  });
});

/** Each turn sends the last three messages. */
function sliding({ send }: App, keep = 3) {
  const history: Message[] = [];
  const turn = async (text: string, answer?: string) => {
    history.push(user(text));
    history.push((await send(history.slice(-keep), { system: SYSTEM, ...(answer && { answer }) })).reply);
  };
  return { history, turn };
}

test('a loss that is reported one request late is archived too', async () => {
  const { archive } = scratch();
  const { compaction, records } = instrument({ archive });
  const { history, turn } = sliding(await startApp());
  for (const text of ['No stairs, please.', 'Where to?', 'Give this conversation a title.']) await turn(text);
  expect(records).toEqual([]);
  await turn('And when?');
  await compaction.flush();

  const entries = await Promise.all(records.map(({ archiveRef }) => archive.read(archiveRef)));
  expect(entries.flatMap(itemsOf).map(({ content }) => content)).toEqual(history.slice(0, 4).map(({ text }) => text));
});

test('what was held when its conversation was deleted is never stored', async () => {
  const { archive, files } = scratch();
  const { compaction, records } = instrument({ archive });
  const { turn } = sliding(await startApp());
  const say = (text) => compaction.withConversation({ id: 'trip', userId: 'ann' }, () => turn(text));
  await say('My passport is X1234567.');
  await say('Where to?');
  await archive.deleteConversation({ conversationId: 'trip', userId: 'ann' });
  await say('And when?');
  await compaction.flush();

  expect(records).toMatchObject([{ itemsRemoved: 2, warnings: expect.not.arrayContaining(['archive_failed']) }]);
  expect(files()).toEqual([]);
});

test('an archive is told when the lost request was sent, so that a deletion elsewhere covers it', async () => {
  const starts = [];
  const write: Archive['write'] = async (_, { startedAt }) => String(starts.push(startedAt));
  const { compaction } = instrument({ archive: { write, read: async () => undefined, search: async () => [] } });
  const { turn } = sliding(await startApp());
  await turn('One?');
  await turn('Two?');
  const between = Date.now();
  await new Promise((resolve) => setTimeout(resolve, 5));
  await turn('Three?');
  await compaction.flush();
  expect(starts).toHaveLength(1);
  expect(starts[0]).toBeLessThanOrEqual(between);
});

test('a loss between a request with no owner and one with an owner is that owner’s', async () => {
  const { archive, files } = scratch();
  const { compaction, records } = instrument({ archive });
  const { turn } = sliding(await startApp());
  await turn('My passport is X1234567.');
  await turn('Where to?');
  await compaction.withConversation({ id: 'trip', userId: 'ann' }, () => turn('And when?'));
  await compaction.flush();

  expect(await archive.read(records[0].archiveRef)).toHaveProperty('userId', 'ann');
  expect(await compaction.recall('passport', { conversationId: 'trip', userId: 'ann' })).toHaveLength(1);
  expect(await archive.deleteConversation({ conversationId: 'trip', userId: 'ann' })).toBe(1);
  expect([...files(), ...files('.kept')]).toEqual([]);
});

test('past the cap on what is held, each loss has an entry or says that it has none', async () => {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const { compaction, records } = instrument({ archive: scratch().archive, maxHeldBytes: 250_000 });
  const app = await startApp();
  const chats = Array.from({ length: 8 }, () => sliding(app));
  for (const [turn, text] of ['line of text '.repeat(2000), 'Where to?', 'And when?'].entries())
    for (const [index, chat] of turn === 2 ? [...chats.entries()].reverse() : [...chats.entries()])
      await compaction.withConversation(`chat ${index}`, () => chat.turn(`${index}: ${text}`));
  await compaction.flush();

  const outcomes = records.map(
    ({ archiveRef, warnings }) => `${Boolean(archiveRef)} ${warnings.includes('archive_failed')}`,
  );
  expect(outcomes).toHaveLength(8);
  expect(new Set(outcomes)).toEqual(new Set(['true false', 'false true']));
  expect(warn.mock.calls.filter(([text]) => String(text).includes('maxHeldBytes'))).toHaveLength(1);
  expect(() => instrument({ maxHeldBytes: 0.5 })).toThrow('maxHeldBytes');
});

test('no request waits for an archive that does not answer', async () => {
  const { promise, resolve } = deferred();
  const archive: Archive = { write: () => promise, read: async () => undefined, search: async () => [] };
  const { compaction, records } = instrument({ archive });
  const { turn } = sliding(await startApp());
  for (const text of ['One?', 'Two?', 'Three?', 'Four?']) await turn(text);
  expect(records).toEqual([]);
  resolve('ref');
  await compaction.flush();
  expect(records).toMatchObject([{ archiveRef: 'ref' }, { archiveRef: 'ref' }]);
});

function deferred() {
  let resolve: (ref: string) => void;
  const promise = new Promise<string>((given) => {
    resolve = given;
  });
  return { promise, resolve };
}

test('a message that the app edits in place afterwards is archived as it was sent', async () => {
  const { archive } = scratch();
  const { compaction, records } = instrument({ archive });
  const { default: OpenAI } = compaction.manuallyInstrument(await import('openai'));
  const client = new OpenAI({ baseURL: `${(await startApp()).server.url}/v1`, apiKey: 'none' });
  const messages = [];
  for (const text of ['No stairs, please.', 'Where to?', 'And when?']) {
    messages.push({ role: 'user', content: [{ type: 'text', text }] });
    for (const dropped of messages.splice(0, Math.max(0, messages.length - 3)))
      if (dropped.role === 'user') dropped.content[0].text = 'recycled';
    messages.push((await client.chat.completions.create({ model: 'main', messages })).choices[0].message);
  }
  await compaction.flush();
  expect(itemsOf(await archive.read(records[0].archiveRef))[0].content[0].text).toBe('No stairs, please.');
});

test('under a sliding window each message is stored once, within three times the size of the conversation', async () => {
  const { archive, files } = scratch();
  const { compaction } = instrument({ archive });
  const { history, turn } = sliding(await startApp(), 41);
  const words = 'Which of the trains from the coast has room for a bicycle and a large dog on a weekday morning';
  for (let at = 0; at < 100; at++) await turn(`${words} (q${at})?`, `${words}, you ask (a${at}).`);
  await compaction.flush();

  const paths = [...files(), ...files('.kept')];
  const stored = paths.map((path) => readFileSync(path, 'utf8')).join('');
  expect(history.slice(0, -1).filter(({ text }) => stored.split(text).length !== 2)).toEqual([]);
  const bytes = paths.reduce((sum, path) => sum + statSync(path).size, 0);
  expect(bytes).toBeLessThan(3 * JSON.stringify(history).length);
});

test('what a compaction kept expires with its entry', async () => {
  const { archive, dir, files } = scratch();
  const { compaction } = instrument({ archive });
  const { turn } = sliding(await startApp());
  for (const text of ['One?', 'Two?', 'Three?']) await turn(text);
  await compaction.flush();
  expect(files('.kept')).toHaveLength(1);
  utimesSync(files()[0], 0, 0);
  await fileArchive(dir, { maxAgeMs: 60_000 }).prune();
  expect([...files(), ...files('.kept')]).toEqual([]);
});
