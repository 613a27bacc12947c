// Each API's own client, against a server that answers in that API's shapes: a turn with a tool call, in a window.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { GoogleGenAI } from '@google/genai';
import * as ai from 'ai';
import { CohereClientV2 } from 'cohere-ai';
import { Ollama } from 'ollama';
import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { prose } from '../../harm/chat.js';
import { exported, instrument } from '../../support/telemetry.js';

type Said = { text?: string; call?: { id: string; args: object }; tokens: number };

const sse = (events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');
const halves = (text: string) => [text.slice(0, 9), text.slice(9)];
const all = async (stream) => {
  const events = [];
  for await (const event of stream) events.push(event);
  return events;
};

async function serve(write: (said: Said, isStreamed: boolean) => string | object) {
  let count = 0;
  const server = createServer(async (incoming, outgoing) => {
    const body = await json(incoming);
    const isStreamed =
      body.stream === true || incoming.headers['ai-language-model-streaming'] === 'true' || /stream/.test(incoming.url);
    const words = prose(100 + ++count, 10);
    const said = count % 2 === 1 ? { call: { id: `call_${count}`, args: { query: words } } } : { text: words };
    const reply = write({ ...said, tokens: 10 * count }, isStreamed);
    outgoing.setHeader('content-type', typeof reply === 'string' ? 'text/event-stream' : 'application/json');
    outgoing.end(typeof reply === 'string' ? reply : JSON.stringify(reply));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

const chatQuestion = (content: string) => ({ role: 'user', content });
const geminiReply = ({ text, call, tokens }: Said) => ({
  candidates: [
    {
      content: { role: 'model', parts: [call ? { functionCall: { name: 'find', args: call.args } } : { text }] },
      finishReason: 'STOP',
    },
  ],
  usageMetadata: { promptTokenCount: tokens, candidatesTokenCount: 5 },
});
const GEMINI = {
  question: (text) => ({ role: 'user', parts: [{ text }] }),
  result: (_, text) => ({ role: 'user', parts: [{ functionResponse: { name: 'find', response: { text } } }] }),
};
const genai = (baseUrl: string) => new GoogleGenAI({ apiKey: 'dummy', vertexai: false, httpOptions: { baseUrl } });

/** `ask` gives the reply as the app would keep it. */
const APIS = {
  Ollama: {
    question: chatQuestion,
    result: (_, content) => ({ role: 'tool', tool_name: 'find', content }),
    write({ text = '', call, tokens }: Said, isStreamed: boolean) {
      const calls = call && [{ function: { name: 'find', arguments: call.args } }];
      const end = { model: 'm', done: true, done_reason: 'stop', prompt_eval_count: tokens, eval_count: 5 };
      if (!isStreamed) return { ...end, message: { role: 'assistant', content: text, tool_calls: calls } };
      const lines = halves(text).map((content, at) => ({
        message: { role: 'assistant', content, tool_calls: at ? calls : undefined },
        done: false,
      }));
      return [...lines, { ...end, message: { role: 'assistant', content: '' } }]
        .map((line) => `${JSON.stringify(line)}\n`)
        .join('');
    },
    async ask(host, messages, stream) {
      const reply = await new Ollama({ host }).chat({ model: 'm', messages, stream });
      const pieces = (stream ? await all(reply) : [reply]).map(({ message }) => message);
      return {
        role: 'assistant',
        content: pieces.map(({ content }) => content).join(''),
        tool_calls: pieces.find((each) => each.tool_calls)?.tool_calls,
      };
    },
  },
  Cohere: {
    question: chatQuestion,
    result: ({ toolCalls }, content) => ({ role: 'tool', toolCallId: toolCalls[0].id, content }),
    write({ text, call, tokens }: Said, isStreamed: boolean) {
      const end = {
        finish_reason: call ? 'TOOL_CALL' : 'COMPLETE',
        usage: { billed_units: { input_tokens: 1 }, tokens: { input_tokens: tokens, output_tokens: 5 } },
      };
      const callWith = (input) => ({ id: call.id, type: 'function', function: { name: 'find', arguments: input } });
      const input = JSON.stringify(call?.args);
      const said = call
        ? { tool_plan: 'I will look.', tool_calls: [callWith(input)] }
        : { content: [{ type: 'text', text }] };
      if (!isStreamed) return { id: 'c', message: { role: 'assistant', ...said }, ...end };
      const event = (type, message) => ({ type, index: 0, delta: { message } });
      const middle = call
        ? [
            event('tool-call-start', { tool_calls: callWith('') }),
            ...halves(input).map((piece) =>
              event('tool-call-delta', { tool_calls: { function: { arguments: piece } } }),
            ),
          ]
        : halves(text).map((piece) => event('content-delta', { content: { text: piece } }));
      return sse([
        event('message-start', { role: 'assistant', content: [], tool_calls: [] }),
        ...middle,
        { type: 'message-end', delta: end },
      ]);
    },
    async ask(environment, messages, stream) {
      const client = new CohereClientV2({ token: 'dummy', environment });
      if (!stream) return (await client.chat({ model: 'm', messages })).message;
      const pieces = (await all(await client.chatStream({ model: 'm', messages })))
        .slice(1, -1)
        .map(({ delta }) => delta.message);
      const call = pieces[0].toolCalls;
      const joined = pieces.map((each) => each.content?.text ?? each.toolCalls.function.arguments).join('');
      return {
        role: 'assistant',
        ...(call ? { toolCalls: [{ ...call, function: { name: 'find', arguments: joined } }] } : { content: joined }),
      };
    },
  },
  'the AI Gateway, with `ai` unpatched': {
    question: chatQuestion,
    result: ({ content: [{ toolCallId }] }, value) => ({
      role: 'tool',
      content: [{ type: 'tool-result', toolCallId, toolName: 'find', output: { type: 'text', value } }],
    }),
    write({ text, call, tokens }: Said, isStreamed: boolean) {
      const end = {
        finishReason: { unified: call ? 'tool-calls' : 'stop' },
        usage: { inputTokens: { total: tokens }, outputTokens: { total: 5 } },
      };
      const called = call && {
        type: 'tool-call',
        toolCallId: call.id,
        toolName: 'find',
        input: JSON.stringify(call.args),
      };
      if (!isStreamed) return { content: [called ?? { type: 'text', text }], warnings: [], ...end };
      const deltas = halves(text ?? '').map((delta) => ({ type: 'text-delta', id: '0', delta }));
      return sse([
        ...(called ? [called] : [{ type: 'text-start', id: '0' }, ...deltas, { type: 'text-end', id: '0' }]),
        { type: 'finish', ...end },
      ]);
    },
    async ask(url, messages, stream) {
      const model = ai.createGateway({ baseURL: `${url}/v4/ai`, apiKey: 'dummy' })('openai/gpt-5');
      const tools = { find: ai.tool({ inputSchema: z.object({ query: z.string() }) }) };
      const result = await (stream ? ai.streamText : ai.generateText)({ model, messages, tools });
      return (await result.responseMessages)[0];
    },
  },
  'Gemini’s Interactions': {
    question: (text) => ({ type: 'user_input', content: [{ type: 'text', text }] }),
    result: ({ id }, result) => ({ type: 'function_result', call_id: id, name: 'find', result }),
    write({ text, call, tokens }: Said, isStreamed: boolean) {
      const end = {
        id: 'i',
        status: call ? 'requires_action' : 'completed',
        usage: { total_input_tokens: tokens, total_output_tokens: 5 },
      };
      const step = call
        ? { type: 'function_call', id: call.id, name: 'find', arguments: call.args }
        : { type: 'model_output', content: [{ type: 'text', text }] };
      if (!isStreamed) return { ...end, steps: [step] };
      const deltas = call
        ? halves(JSON.stringify(call.args)).map((piece) => ({ type: 'arguments_delta', arguments: piece }))
        : halves(text).map((piece) => ({ type: 'text', text: piece }));
      return sse([
        { event_type: 'step.start', index: 0, step: call ? { ...step, arguments: {} } : { type: step.type } },
        ...deltas.map((delta) => ({ event_type: 'step.delta', index: 0, delta })),
        { event_type: 'interaction.completed', interaction: end },
      ]);
    },
    async ask(url, input, stream) {
      const reply = await genai(url).interactions.create({ model: 'm', store: false, input, stream });
      if (!stream) return reply.steps[0];
      const [{ step }, ...rest] = await all(reply);
      const joined = rest.map(({ delta }) => delta?.text ?? delta?.arguments ?? '').join('');
      return step.id
        ? { ...step, arguments: JSON.parse(joined) }
        : { ...step, content: [{ type: 'text', text: joined }] };
    },
  },
  'Gemini, on one cache': {
    ...GEMINI,
    write: (said: Said, isStreamed: boolean) => (isStreamed ? sse([geminiReply(said)]) : geminiReply(said)),
    async ask(url, contents, stream, cachedContent = 'cachedContents/manual1') {
      const [{ models }, request] = [genai(url), { model: 'm', contents, config: { cachedContent } }];
      const [reply] = stream
        ? await all(await models.generateContentStream(request))
        : [await models.generateContent(request)];
      return reply.candidates[0].content;
    },
  },
  // Its only client is inside the Gemini CLI.
  'Code Assist': {
    ...GEMINI,
    write: (said: Said, isStreamed: boolean) =>
      isStreamed ? sse([{ response: geminiReply(said) }]) : { response: geminiReply(said) },
    async ask(url, contents, stream) {
      const body = JSON.stringify({ model: 'm', project: 'p', request: { contents } });
      const reply = await fetch(`${url}/v1internal:${stream ? 'streamGenerateContent?alt=sse' : 'generateContent'}`, {
        method: 'POST',
        body,
      });
      return JSON.parse((await reply.text()).replace('data:', '')).response.candidates[0].content;
    },
  },
};

async function converse(api, ask: (history: object[], turn: number) => Promise<object>) {
  const history = [];
  for (let turn = 0; turn < 4; turn++) {
    history.splice(0, history.length - 4);
    history.push(api.question(prose(turn, 8)));
    history.push(await ask(history, turn));
    history.push(api.result(history.at(-1), prose(50 + turn, 20)));
    history.push(await ask(history, turn));
  }
}

describe.each([false, true])('streamed: %s', (stream) => {
  test.each(Object.entries(APIS))('%s', async (_, api) => {
    const { compaction, records } = instrument();
    const url = await serve(api.write);
    await converse(api, (history) => api.ask(url, history, stream));
    await compaction.flush();

    const removed = { user_message: 1, tool_call: 1, tool_result: 1, assistant_message: 1 };
    expect(records).toMatchObject(
      [40, 60].map((previousInputTokens) => ({ removed, itemsModified: 0, warnings: [], previousInputTokens })),
    );
    expect(exported.events('next_call').map((event) => event.next_input_tokens)).toEqual([50, 70]);
  });
});

test('turns that move into a new cache are not lost', async () => {
  const { compaction, records } = instrument();
  const api = APIS['Gemini, on one cache'];
  const url = await serve(api.write);
  await converse(api, (history, turn) => api.ask(url, history, false, `cachedContents/${turn}`));
  await compaction.flush();

  expect(records).toEqual([]);
});
