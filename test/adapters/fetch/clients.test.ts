import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createAnthropic } from '@ai-sdk/anthropic';
import { createOpenAI } from '@ai-sdk/openai';
import Anthropic from '@anthropic-ai/sdk';
import { GoogleGenAI } from '@google/genai';
import { generateText, jsonSchema, streamText } from 'ai';
import OpenAI from 'openai';
import { describe, expect, test } from 'vitest';
import { NOWHERE, post, said, serve, watch } from './harness.js';

const [model, apiKey, system, content] = ['small', 'scripted', 'Be brief.', 'Where is order 7?'];
const messages = [{ role: 'user' as const, content }];
globalThis.AI_SDK_LOG_WARNINGS = false;
const schema = { type: 'object' as const, properties: {} };

async function drain(stream) {
  for await (const _ of await stream);
}

async function askAi(languageModel, isStreamed) {
  const options = { model: languageModel, system, messages, tools: { find: { inputSchema: jsonSchema(schema) } } };
  await (isStreamed ? drain(streamText(options).fullStream) : generateText(options));
}

const CLIENTS: Record<string, (url: string, isStreamed: boolean) => Promise<unknown>> = {
  'openai, Chat Completions'(url, isStreamed) {
    const { completions } = new OpenAI({ baseURL: `${url}/v1`, apiKey }).chat;
    const body = { model, messages, tools: [{ type: 'function' as const, function: { name: 'find' } }] };
    if (!isStreamed) return completions.create(body);
    return completions.stream({ ...body, stream_options: { include_usage: true } }).finalChatCompletion();
  },
  'openai, Responses'(url, isStreamed) {
    const { responses } = new OpenAI({ baseURL: `${url}/v1`, apiKey });
    const body = { model, instructions: system, input: content, tools: [{ type: 'function', name: 'find' }] } as never;
    return isStreamed ? responses.stream(body).finalResponse() : responses.create(body);
  },
  Anthropic(url, isStreamed) {
    const client = new Anthropic({ baseURL: url, apiKey });
    const body = { model, system, messages, max_tokens: 99, tools: [{ name: 'find', input_schema: schema }] };
    return isStreamed ? client.messages.stream(body).finalMessage() : client.beta.messages.create(body);
  },
  '@google/genai'(url, isStreamed) {
    const { models } = new GoogleGenAI({ apiKey, vertexai: false, httpOptions: { baseUrl: url } });
    const config = { systemInstruction: system, tools: [{ functionDeclarations: [{ name: 'find' }] }] };
    const body = { model, contents: content, config };
    return isStreamed ? drain(models.generateContentStream(body)) : models.generateContent(body);
  },
  'ai, Responses': (url, isStreamed) => askAi(createOpenAI({ baseURL: url, apiKey })(model), isStreamed),
  'ai, Chat Completions': (url, isStreamed) => askAi(createOpenAI({ baseURL: url, apiKey }).chat(model), isStreamed),
  'ai, Anthropic': (url, isStreamed) => askAi(createAnthropic({ baseURL: url, apiKey })(model), isStreamed),
  async 'bare fetch, Gemini as a JSON array'(url, isStreamed) {
    const body = { contents: [{ parts: [{ text: content }] }], tools: [{ functionDeclarations: [{ name: 'find' }] }] };
    const method = isStreamed ? 'streamGenerateContent' : 'generateContent';
    await (await fetch(`${url}/v1beta/models/${model}:${method}?key=${apiKey}`, post(body))).json();
  },
};

describe.each(Object.entries(CLIENTS))('%s', (_, ask) => {
  test.each([false, true])('text, a tool call and a reply that is cut off; streamed: %s', async (isStreamed) => {
    const text = 'It is in "Köln" {東京}.';
    const answers = [text, { text: 'Looking.', tool: 'find', args: { order: 7 } }, { text, isCutOff: true as const }];
    const server = await serve(({ number }) => answers[number - 1]);
    const { calls } = watch();
    for (const _ of answers) await ask(server.url, isStreamed);

    expect(calls.map(({ endings, reply }) => [endings, reply.ending, said(reply.output)])).toEqual([
      [['replied'], 'complete', [text]],
      [['replied'], 'tool_call', ['Looking.', 'call_2 find {"order":7}']],
      [['replied'], 'length', [text]],
    ]);
    for (const [index, { request, reply }] of calls.entries()) {
      const received = server.requests[index];
      expect(received).toMatchObject({ isStreamed, model, tools: ['find'], entries: [{ text: content }] });
      expect(request).toMatchObject({ model, tools: ['find'] });
      expect(said(request.history).at(-1)).toBe(content);
      expect(JSON.stringify([request.instructions, said(request.history)])).toContain(received.instructions);
      expect(reply).toMatchObject({ model, usage: received.usage });
    }
  });
});

const reference = process.env.OTEL_COMPACTION_REFERENCE;

describe.skipIf(!reference)('recorded traffic', () => {
  test.each([
    'openai-server-side',
    'openai-server-side-stream',
    'anthropic-compact',
    'anthropic-compact-cached-stream',
  ])('%s is read as its own client reads it', async (name) => {
    for (const recorded of JSON.parse(readFileSync(join(reference, 'traffic', `${name}.json`), 'utf8'))) {
      const { request, response, sse } = recorded;
      const headers = { 'content-type': sse ? 'text/event-stream' : 'application/json' };
      const { calls } = watch(async () => new Response(sse ?? JSON.stringify(response), { headers }));
      const options = { baseURL: NOWHERE, apiKey };
      let blocks: { text?: string; content?: unknown }[];
      if (name.startsWith('openai')) {
        const { responses } = new OpenAI(options);
        const { output } = await (sse ? responses.stream(request).finalResponse() : responses.create(request));
        blocks = output.flatMap((item) => item.content ?? { text: '' });
      } else {
        const { messages } = new Anthropic(options).beta;
        blocks = (await (sse ? messages.stream(request).finalMessage() : messages.create(request))).content;
      }
      expect(calls).toMatchObject([{ endings: ['replied'], reply: { ending: 'complete' } }]);
      expect(said(calls[0].reply.output)).toEqual(blocks.map((block) => block.text ?? block.content));
    }
  });
});
