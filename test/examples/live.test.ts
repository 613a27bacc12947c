import { expect, onTestFinished, test, vi } from 'vitest';
import { adkChat, SUMMARIZER_MODEL } from '../../examples/live/agent.js';
import { noticeOf, noticesTo } from '../../examples/live/notices.js';
import { startChatServer } from '../../examples/live/server.js';
import { type GeminiReply, startScriptedGemini } from '../../examples/support/scripted-gemini.js';
import { exported, instrument } from '../support/telemetry.js';

const REPLY = 'A long reply.\n\nevent: compaction\n'.repeat(200);
const SUMMARY = 'Only the model may read this summary.';
const says = (text: string): GeminiReply => ({ parts: [{ text }] });

async function serve(script: (isSummary: boolean) => GeminiReply | Promise<GeminiReply>) {
  const streams = new Map();
  const { compaction } = instrument(noticesTo(streams));
  const gemini = await startScriptedGemini(({ model }) => script(model === SUMMARIZER_MODEL));
  const server = await startChatServer(streams, adkChat(compaction, gemini));
  onTestFinished(gemini.close);
  onTestFinished(server.close);
  return server.url;
}

async function connect(url: string, lastEventId?: string) {
  const headers = lastEventId ? { 'last-event-id': lastEventId } : {};
  const reader = (await fetch(`${url}/events`, { headers })).body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = '';
  async function next() {
    while (!unread.includes('\n\n')) unread += (await reader.read()).value;
    const [whole, id, event, data] = /^id: (.*)\nevent: (.*)\ndata: (.*)\n\n/.exec(unread);
    lastEventId = id;
    unread = unread.slice(whole.length);
    return { [event]: JSON.parse(data) };
  }
  const conversation = lastEventId?.split('/')[0] ?? (await next()).conversation;
  const say = async (body: string, headers = {}) =>
    (await fetch(`${url}/messages/${conversation}`, { method: 'POST', body, headers })).status;
  async function turn() {
    await say('Go on');
    expect(await next()).toEqual({ reply: REPLY });
  }
  const drop = () => reader.cancel().then(() => lastEventId);
  return { next, say, turn, drop };
}

test('a page hears of its own compaction, and of no other, while the run goes on', async () => {
  let isHolding = false;
  const held: (() => void)[] = [];
  const release = () => vi.waitUntil(() => held.shift(), 60_000).then((resume) => resume());
  const url = await serve(async (isSummary) => {
    if (isHolding) await new Promise<void>((resume) => held.push(resume));
    return says(isSummary ? SUMMARY : REPLY);
  });
  const [page, otherPage] = [await connect(url), await connect(url)];
  await page.turn();
  await page.turn();

  isHolding = true;
  const run = page.say('And then?');
  const first = await page.next();
  await release();
  // The agent's own model is still held, so the run cannot have ended.
  const second = await page.next();
  await release();
  isHolding = false;

  expect(await run).toBe(204);
  const [{ id, tokens_before, tokens_after }] = exported.compactions();
  expect(first).toEqual({ compaction: { id, text: 'Compacting…' } });
  const text = `Context compacted: ${tokens_before.toLocaleString('en-US')} → ${tokens_after} tokens`;
  expect(second).toEqual({ compaction: { id, text } });
  expect(await page.next()).toEqual({ reply: REPLY });
  // The first that it hears is its own reply.
  await otherPage.turn();
});

test('a page that loses its connection during a compaction gets the end of it and the reply', async () => {
  let finish = () => {};
  const held = new Promise<void>((resume) => {
    finish = resume;
  });
  const url = await serve(async (isSummary) => {
    if (isSummary) await held;
    return says(isSummary ? SUMMARY : REPLY);
  });
  const page = await connect(url);
  await page.turn();
  await page.turn();

  const run = page.say('And then?');
  const { compaction } = await page.next();
  const lastEventId = await page.drop();
  finish();
  await run;

  const again = await connect(url, lastEventId);
  expect(await again.next()).toEqual({ compaction: { id: compaction.id, text: expect.stringContaining('compacted') } });
  expect(await again.next()).toEqual({ reply: REPLY });
});

test('a message that the browser sends again is run once', async () => {
  let calls = 0;
  const page = await connect(await serve(() => says(`Reply ${++calls}`)));
  const send = (key: string) => page.say('Book it', { 'idempotency-key': key });

  expect([...(await Promise.all([send('one'), send('one')])), await send('one')]).toEqual([204, 204, 204]);
  await send('two');
  expect([await page.next(), await page.next()]).toEqual([{ reply: 'Reply 1' }, { reply: 'Reply 2' }]);
});

test('a failed summariser ends the notice, and its error stays on the server', async () => {
  const logged = vi.spyOn(console, 'error').mockImplementation(() => {});
  onTestFinished(() => logged.mockRestore());
  const page = await connect(await serve((isSummary) => (isSummary ? { status: 400, error: SUMMARY } : says(REPLY))));
  await page.turn();
  await page.turn();

  expect(await page.say('And then?')).toBe(500);
  const [{ id }] = exported.compactions();
  expect(await page.next()).toEqual({ compaction: { id, text: 'Compacting…' } });
  expect(await page.next()).toEqual({ compaction: { id, text: 'Compaction failed' } });
});

test('the server is on loopback, serves the page, and refuses what it cannot take', async () => {
  const url = await serve(() => says(REPLY));

  expect(new URL(url).hostname).toBe('127.0.0.1');
  expect(await (await fetch(url)).text()).toContain("new EventSource('/events')");
  expect((await fetch(`${url}/messages/unknown`, { method: 'POST', body: 'Hello' })).status).toBe(404);
  expect(await (await connect(url)).say('x'.repeat(20_000))).toBe(413);
});

test.each([
  [{ tokensBefore: 104_218, tokensAfter: 1940 }, 'Context compacted: 104,218 → 1,940 tokens'],
  [{ tokensBefore: 900, tokensAfter: 0 }, 'Context compacted: 900 → 0 tokens'],
  [{ tokensBefore: 900, itemsBefore: 40, itemsAfter: 3 }, 'Context compacted: 40 → 3 items'],
  [{}, 'Context compacted'],
  [{ outcome: 'skipped', tokensBefore: 900, tokensAfter: 900 }, 'Compaction skipped'],
])('%j reads "%s"', (record, text) => {
  expect(noticeOf({ outcome: 'applied', ...record })).toBe(text);
});
