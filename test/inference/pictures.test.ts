// Agents that work a screen, and chats with attachments.
import { expect, onTestFinished, test } from 'vitest';
import { prose } from '../harm/chat.js';
import { startModelServer } from '../support/model-server.js';
import { instrument } from '../support/telemetry.js';

const text = (words: string) => ({ type: 'text', text: words });
const picture = (seed: number) => ({
  type: 'image_url',
  image_url: { url: `data:image/png;base64,${btoa(prose(seed, 40))}` },
});
const user = (...content: object[]) => ({ role: 'user', content });
const isPicture = ({ type }) => type === 'image_url';

async function start(script = ({ number }) => prose(100 + number, 20)) {
  const { compaction, records } = instrument();
  const server = await startModelServer(script);
  onTestFinished(server.close);
  async function send(messages: object[]) {
    const body = JSON.stringify({ model: 'main', messages });
    const response = await fetch(`${server.url}/v1/chat/completions`, { method: 'POST', body });
    return (await response.json()).choices[0].message;
  }
  return { send, reported: () => compaction.flush().then(() => records) };
}

test('a window of the last three screenshots loses one at each step', async () => {
  const { send, reported } = await start();
  const list = [user(text(prose(1, 20)))];
  for (let step = 0; step < 8; step++) {
    list.push(user(picture(step)));
    const old = list.filter(({ content }) => isPicture(content[0])).slice(0, -3);
    list.push(await send(list.filter((message) => !old.includes(message))));
  }

  expect(await reported()).toMatchObject(Array(5).fill({ strategy: 'truncate', itemsRemoved: 1, itemsModified: 0 }));
});

test.each([
  ['words', () => text('(image left out)'), 5],
  ['its address', (turn) => ({ type: 'image_url', image_url: { url: `https://example.com/${turn}.png` } }), 0],
])('an old attachment that gives way to %s', async (_, replacementOf, losses) => {
  const { send, reported } = await start();
  const list = [];
  for (let turn = 0; turn < 8; turn++) {
    if (turn >= 3) list.at(-6).content[0] = replacementOf(turn);
    list.push(user(picture(turn), text(prose(turn + 1, 10))));
    list.push(await send(list));
  }

  expect(await reported()).toMatchObject(Array(losses).fill({ strategy: 'prune', itemsModified: 1, mediaRemoved: 1 }));
});

test('a picture whose address is signed anew for each request goes with its message', async () => {
  const { send, reported } = await start();
  const signed = (name, turn) => ({ type: 'image_url', image_url: { url: `https://example.com/${name}?s=${turn}` } });
  const turns = [];
  for (let turn = 0; turn < 7; turn++) {
    const question = (now) => user(signed(turn, now), text(prose(turn + 1, 10)));
    const earlier = turns.slice(-3).flatMap(([asked, reply]) => [asked(turn), reply]);
    turns.push([question, await send([...earlier, question(turn)])]);
  }

  expect(await reported()).toMatchObject(Array(3).fill({ itemsRemoved: 2, itemsModified: 0, mediaRemoved: 1 }));
});

test.each([[[]], [[user(text('Keep to the plan.'))]]])(
  'an attachment that lasts one turn of many steps is no loss, in front of %j',
  async (reminder) => {
    const { send, reported } = await start(({ number }) =>
      number % 3 ? { tool: 'look_up', args: { query: prose(number, 5) } } : prose(100 + number, 20),
    );
    const list = [];
    for (let turn = 0; turn < 4; turn++) {
      const question = user(text(prose(turn + 1, 10)), picture(turn));
      for (list.push(question); list.at(-1).role !== 'assistant'; ) {
        const reply = await send([...list, ...reminder]);
        const results = reply.tool_calls?.map(({ id }) => ({
          role: 'tool',
          tool_call_id: id,
          content: `Found ${id}.`,
        }));
        list.push(reply, ...(results ?? []));
      }
      question.content.pop();
    }

    expect(await reported()).toEqual([]);
  },
);

test("the placeholder for the newest screenshot is not taken for an old message's", async () => {
  const { send, reported } = await start();
  let list = [user(text(prose(1, 20)))];
  for (let step = 0; step < 8; step++) {
    if (step === 6) list = [list[0], ...list.slice(-3)];
    const screen = user(text(prose(20 + step, 10)), picture(step));
    list.push(screen, await send([...list, screen]));
    screen.content[1] = text('(image left out to save room)');
  }

  expect(await reported()).toMatchObject([{ itemsRemoved: 9, itemsModified: 0 }]);
});

test('a compactor that swaps a picture for a thumbnail has shortened it', async () => {
  const { compaction, records } = instrument();
  const [question, answer] = [text(prose(1, 10)), { role: 'assistant', content: prose(2, 20) }];
  const thumbnail = { type: 'image_url', image_url: { url: 'data:image/png;base64,AAAA' } };
  compaction.traceCompaction({ items: [user(question, picture(1)), answer] }, () => [
    user(question, thumbnail),
    answer,
  ]);
  await compaction.flush();

  expect(records).toMatchObject([{ outcome: 'applied', itemsModified: 1, mediaRemoved: 1, warnings: [] }]);
});

test('a transient compaction counts a picture once, though its message loses more later', async () => {
  const { compaction, records } = instrument();
  const { send } = await start();
  const list = [];
  for (let turn = 0; turn < 5; turn++) {
    list.push(user(text(prose(turn + 1, 10)), ...(turn === 0 ? [picture(1), picture(2)] : [])));
    const kept = user(...list[0].content.slice(0, Math.max(1, 4 - turn)));
    list.push(await send(compaction.traceCompaction({ items: list, effect: 'transient' }, () => list.with(0, kept))));
  }
  await compaction.flush();

  expect(records.flatMap(({ mediaRemoved = [] }) => mediaRemoved)).toEqual([1, 1]);
});

test('a picture beside a history in one text is one more item beside its turns', async () => {
  const { send, reported } = await start();
  const lines: string[] = [];
  for (let turn = 0; turn < 7; turn++) {
    lines.push(`Human: ${prose(turn + 1, 10)}`);
    const { content } = await send([
      user(text(`Answer the last question.\n${lines.slice(-7).join('\n')}\nAI:`), picture(turn)),
    ]);
    lines.push(`AI: ${content}`);
  }

  expect(await reported()).toMatchObject(Array(3).fill({ itemsRemoved: 2, itemsAfter: 7 + 1, warnings: [] }));
});
