import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { APIS, type App, type Call, lookUp, type Message, startApp, user } from '../inference/app.js';
import { instrument } from '../support/telemetry.js';
import { prose } from './chat.js';

const ASK = 'Summarise the conversation.';
const SUMMARY = 'The user is planning dinners for the week and likes noodles.';
const transcriptOf = (list: Message[]) => [
  user(`${ASK}\n${list.map(({ kind, text }) => `${kind}: ${text}`).join('\n')}`),
];

async function talk(app: App, seed = 0, result?: string) {
  const history: Message[] = [];
  for (let turn = 1; turn <= 5; turn++) {
    history.push(user(prose(seed + turn, 12)));
    if (result && turn === 2) {
      const { reply } = await app.send(history, { answer: lookUp('rice') });
      history.push(reply, { kind: 'tool_result', id: reply.id, text: result });
    }
    history.push((await app.send(history, { answer: prose(seed + turn + 50, 40) })).reply);
  }
  return history;
}
const goOn = (app: App, history: Message[], summary = '') =>
  app.send([user(`Earlier: ${summary}`), ...history.slice(-2), user('And for Sunday?')]);
const summarize = (app: App, prompt: Message[], answer: Call['answer']) => app.send(prompt, { model: 'small', answer });

/** An API that gives these bodies in turn. */
async function startReplying(path: string, bodies: object[]) {
  const server = createServer((request, response) =>
    request
      .resume()
      .on('end', () => response.setHeader('content-type', 'application/json').end(JSON.stringify(bodies.shift()))),
  );
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`;
  return async (body: object) => (await fetch(url, { method: 'POST', body: JSON.stringify(body) })).json();
}

describe.each(APIS)('on %s, a bare heading is an empty summary', (api) => {
  test.each<[string, Call['answer']]>([
    ['nothing', ''],
    ['nothing, at its limit', { text: '', isCutOff: true }],
    ['a tool call', lookUp('rice')],
  ])('after a summariser that gives %s', async (_, answer) => {
    const { records } = instrument();
    const app = await startApp({ api });
    const history = await talk(app);
    const { received } = await summarize(app, transcriptOf(history.slice(0, -2)), answer);
    await goOn(app, history);

    expect(records).toMatchObject([
      {
        warnings: ['empty_summary'],
        itemsRemoved: 8,
        summarizerModel: 'small',
        summarizerInputTokens: received.usage.inputTokens,
      },
    ]);
  });
});

describe('an inferred compaction', () => {
  async function start(result?: string) {
    const { compaction, records } = instrument();
    const app = await startApp();
    const history = await talk(app, 0, result);
    return {
      compaction,
      app,
      history,
      old: history.slice(0, -2),
      warnings: () => records.map(({ warnings }) => warnings),
    };
  }

  test('has an empty summary where the request for one was the history’s next turn', async () => {
    const { app, history, warnings } = await start();
    await app.send([...history, user(ASK)], { answer: '' });
    await goOn(app, history);

    expect(warnings()).toEqual([['empty_summary']]);
  });

  test.each<Call['answer']>([SUMMARY, { tool: 'summary', args: { goal: SUMMARY } }])(
    'is healthy after a retry that gives %j',
    async (answer) => {
      const { app, history, old, warnings } = await start();
      await summarize(app, transcriptOf(old), '');
      await summarize(app, transcriptOf(old), answer);
      await goOn(app, history, SUMMARY);

      expect(warnings()).toEqual([[]]);
    },
  );

  test.each([
    ['Noodles', []],
    ['...', ['empty_summary']],
  ])('has a summariser that answered only %j', async (answer, warnings) => {
    const { records } = instrument();
    const app = await startApp();
    const history = await talk(app);
    const { received } = await summarize(app, transcriptOf(history.slice(0, -2)), answer);
    await goOn(app, history, answer);

    expect(records).toMatchObject([
      { strategy: 'summarize', itemsRemoved: 8, summarizerInputTokens: received.usage.inputTokens, warnings },
    ]);
  });

  test('has no summariser in a guard whose one word is not in the notice of the cut', async () => {
    const { compaction, records } = instrument();
    const app = await startApp();
    const history = await talk(app);
    await app.send([user(`Is this safe?\n${history.map(({ text }) => text).join('\n')}`)], { answer: 'Yes' });
    await goOn(app, history, 'some messages, which have been removed.');
    await compaction.flush();

    expect(records).toMatchObject([{ itemsRemoved: 8, warnings: [] }]);
    expect(records[0]).not.toHaveProperty('summarizerModel');
  });

  test('is healthy where the transcript is too long for its middle to be read', async () => {
    const { records } = instrument();
    const app = await startApp();
    const history: Message[] = [];
    for (let turn = 1; turn <= 5; turn++) {
      history.push(user(prose(turn, turn === 1 || turn === 4 ? 50_000 : 12)));
      history.push((await app.send(history, { answer: prose(turn + 50, 40) })).reply);
    }
    await summarize(app, transcriptOf(history.slice(0, -2)), SUMMARY);
    await goOn(app, history, SUMMARY);

    expect(records).toMatchObject([{ strategy: 'summarize', itemsRemoved: 8, warnings: [] }]);
  });

  test('is not blamed for another user’s empty summary, though they began alike', async () => {
    const { compaction, app, history, old, warnings } = await start();
    const other = await talk(app, 200);
    await summarize(app, transcriptOf([...old.slice(0, 4), ...other]), '');
    await goOn(app, history);
    await compaction.flush();

    expect(warnings()).toEqual([[]]);
  });

  test.each([
    [{ content: null }, 'content_filter'],
    [{ content: SUMMARY }, 'content_filter'],
    [{ content: null, refusal: 'I am sorry, but I cannot help with that request.' }, 'stop'],
    [{ content: 'I am sorry, but I cannot help with that request.' }, 'stop'],
  ])('has a failed summariser where that gives %j and %s', async (message: { content; refusal? }, finish_reason) => {
    const { app, history, old, warnings } = await start();
    const choices = [{ index: 0, message: { role: 'assistant', ...message }, finish_reason }];
    const send = await startReplying('/v1/chat/completions', [{ object: 'chat.completion', model: 'small', choices }]);
    await send({ model: 'small', messages: [{ role: 'user', content: transcriptOf(old)[0].text }] });
    await goOn(app, history, message.content ?? message.refusal);

    expect(warnings()).toEqual([['summarizer_failed']]);
  });

  const RESULT = `It's ${prose(9, 1000)}`;
  const edited = (edit: (text: string) => string) => (list: Message[]) =>
    list.map((each) => (each.kind === 'tool_result' ? { ...each, text: edit(each.text) } : each));
  const asItems = (list: Message[]) => [...list, user(ASK)];
  test.each([
    ['no result', edited(() => ''), ['unsummarized_content']],
    ['3% of a result', edited((text) => text.slice(0, 180)), ['unsummarized_content']],
    ['60% of a result', edited((text) => text.slice(0, 3600)), []],
    ['an escaped result', edited((text) => text.replace("'", '&#39;')), []],
    ['everything', edited((text) => text), []],
  ])('whose summariser is shown %s as items', async (_, show, expected) => {
    const { app, history, old, warnings } = await start(RESULT);
    await app.send(asItems(show(old)), { model: 'small', system: 'You write notes.', answer: SUMMARY });
    await goOn(app, history, SUMMARY);

    expect(warnings()).toEqual([expected]);
  });

  test.each([
    ['no result', edited(() => ''), ['unsummarized_content']],
    ['an escaped result', edited((text) => text.replace("'", '&#39;')), []],
    ['only the turns after a result', (list: Message[]) => list.slice(-4), ['unsummarized_content']],
  ])('whose summariser is shown %s as text', async (_, show, expected) => {
    const { app, history, old, warnings } = await start(RESULT);
    await summarize(app, transcriptOf(show(old)), SUMMARY);
    await goOn(app, history, SUMMARY);

    expect(warnings()).toEqual([expected]);
  });
});

describe('on Responses, an inferred cut', () => {
  const said = (id: number) => ({
    type: 'message',
    id: `msg_${id}`,
    role: 'assistant',
    content: [{ type: 'output_text', text: prose(id, 20) }],
  });
  const asked = (id: number) => ({ role: 'user', content: prose(id + 20, 12) });
  const reasoning = { type: 'reasoning', id: 'rs_1', summary: [{ type: 'summary_text', text: prose(8, 20) }] };
  const request = { type: 'mcp_approval_request', id: 'mcpr_1', server_label: 'farm', name: 'spray', arguments: '{}' };
  const approval = { type: 'mcp_approval_response', approval_request_id: 'mcpr_1', approve: true };

  describe.each([
    ['reasoning', [asked(1), reasoning, said(1)]],
    ['a request for approval', [asked(1), request, approval, said(1)]],
  ])('that drops %s', (_, first) => {
    test.each([
      ['without its partner is a broken pair', 2, ['broken_tool_pair']],
      ['with its partner is healthy', first.length, []],
    ])('%s', async (_, cut, warnings) => {
      const { compaction, records } = instrument();
      const replies = [3, 4].map((id) => ({
        object: 'response',
        id: `resp_${id}`,
        status: 'completed',
        output: [said(id)],
      }));
      const send = await startReplying('/v1/responses', replies);
      const input = [...first, asked(2), said(2), asked(3)];
      await send({ model: 'main', input });
      await send({ model: 'main', input: [...input.slice(cut), said(3), asked(4)] });
      await compaction.flush();

      expect(records).toMatchObject([{ inferred: true, warnings }]);
    });
  });

  describe.each([
    ['short', 12],
    ['long', 400],
  ])('of a %s history', (_, words) => {
    test.each([
      ['loses a pin', asked(0), ['pinned_text_lost']],
      ['may have kept a pin in an item that only the server can read', { type: 'item_reference', id: 'msg_0' }, []],
    ])('%s', async (_, inMidst, warnings) => {
      const { compaction, records } = instrument({ pinned: ['allergic to peanuts'] });
      const replies = [90, 91].map((id) => ({ object: 'response', id: `resp_${id}`, output: [said(id)] }));
      const send = await startReplying('/v1/responses', replies);
      const turns = Array.from({ length: 40 }, (_, at) => [
        { role: 'user', content: prose(200 + at, words) },
        said(at + 1),
      ]);
      const kept = [...turns.slice(0, 20).flat(), inMidst, ...turns.slice(20).flat(), asked(90)];
      await send({ model: 'main', input: [{ role: 'user', content: 'I am allergic to peanuts.' }, said(89), ...kept] });
      await send({ model: 'main', input: [...kept, said(90), asked(91)] });
      await compaction.flush();

      expect(records).toMatchObject([{ itemsRemoved: 2, warnings }]);
    });
  });
});

test('a long call that the model wrote with spaces is the same call without them', async () => {
  const { compaction, records } = instrument();
  const callAt = (step: number, indent?: number) => {
    const args = JSON.stringify({ path: `part${step}.txt`, content: prose(step, 400) }, null, indent);
    return {
      role: 'assistant',
      tool_calls: [{ id: `call_${step}`, type: 'function', function: { name: 'write', arguments: args } }],
    };
  };
  const steps = [0, 1, 2, 3, 4];
  const send = await startReplying(
    '/v1/chat/completions',
    steps.map((step) => ({ choices: [{ message: callAt(step, 2) }] })),
  );
  const done = [];
  for (const step of steps) {
    await send({ model: 'main', messages: [{ role: 'user', content: 'Write the book.' }, ...done.slice(-2)] });
    done.push(callAt(step), { role: 'tool', tool_call_id: `call_${step}`, content: 'Written.' });
  }
  await compaction.flush();

  expect(records).toMatchObject(Array(3).fill({ itemsRemoved: 2, itemsModified: 0, warnings: [] }));
});

test('a summary in the first system message is found, where a later one is in a stretch that comes again', async () => {
  const { compaction, records } = instrument();
  const answers = [0, 1, 2].map((at) => ({ role: 'assistant', content: prose(90 + at, 40) }));
  const send = await startReplying(
    '/v1/chat/completions',
    answers.map((message) => ({ choices: [{ message }] })),
  );
  const turns = Array.from({ length: 8 }, (_, at) => [
    { role: 'user', content: prose(at + 1, 3000) },
    { role: 'assistant', content: prose(at + 50, 40) },
  ]).flat();
  const system = (content: string) => ({ role: 'system', content });
  const [old, kept] = [
    turns.slice(0, 4),
    [
      ...turns.slice(4, 10),
      system('The user has moved to the paid plan.'),
      ...turns.slice(10),
      { role: 'user', content: prose(20, 10) },
    ],
  ];
  const brief = prose(300, 60);
  await send({ model: 'main', messages: [system(brief), ...old, ...kept] });
  await send({ model: 'small', messages: [system('You write notes.'), ...old, { role: 'user', content: ASK }] });
  await send({
    model: 'main',
    messages: [
      system(`${brief}\nSo far: ${answers[1].content}`),
      ...kept,
      answers[0],
      { role: 'user', content: prose(21, 10) },
    ],
  });
  await compaction.flush();

  expect(records).toMatchObject([{ strategy: 'summarize', itemsRemoved: 4, warnings: [] }]);
});
