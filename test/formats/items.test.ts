import { AIMessage } from '@langchain/core/messages';
import { describe, expect, test } from 'vitest';
import { user } from '../core/messages.js';
import { compact, typesIn } from './support.js';

const CIPHERTEXT = 'gAAAAB3x'.repeat(500);
const WORDS = 'seven rows were found in the table';
const ask = user('Go on.');
const text = { type: 'text', text: 'Done.' };
const says = (...content: unknown[]) => ({ role: 'assistant', content });
const shows = (...content: unknown[]) => ({ role: 'user', content });
const inMessage = (block: object) => [says(block, text), says(text)];
const viaAi = (providerOptions: object) => inMessage({ type: 'reasoning', text: '', providerOptions });

test.each(
  Object.entries({
    Responses: [{ type: 'reasoning', summary: [], encrypted_content: CIPHERTEXT }],
    'Responses, on the server': [{ type: 'reasoning', id: 'rs_1', summary: [] }],
    'the Agents SDK': [{ type: 'reasoning', content: [], providerData: { encrypted_content: CIPHERTEXT } }],
    Anthropic: inMessage({ type: 'thinking', thinking: '', signature: CIPHERTEXT }),
    'Anthropic, redacted': inMessage({ type: 'redacted_thinking', data: CIPHERTEXT }),
    'ai on OpenAI': viaAi({ openai: { reasoningEncryptedContent: CIPHERTEXT } }),
    'ai on Anthropic': viaAi({ anthropic: { redactedData: CIPHERTEXT } }),
    pi: inMessage({ type: 'thinking', thinking: '', thinkingSignature: CIPHERTEXT }),
    Bedrock: inMessage({ reasoningContent: { redactedContent: new Uint8Array(900) } }),
    Gemini: [
      { role: 'model', parts: [{ text: 'Done.' }, { text: '', thoughtSignature: CIPHERTEXT }] },
      { role: 'model', parts: [{ text: 'Done.' }] },
    ],
    LangChain: [
      new AIMessage({ content: 'Done.', additional_kwargs: { reasoning: { encrypted_content: CIPHERTEXT } } }),
      new AIMessage('Done.'),
    ],
  }),
)('dropping the encrypted reasoning of %s is a reduction', (_, [before, ...after]) => {
  const record = compact([ask, before], [ask, ...after]);
  expect(record).toMatchObject({ outcome: 'applied', itemsModified: after.length, warnings: [] });
  expect(typesIn(record)).toEqual(after.length > 0 ? {} : { reasoning: 1 });
  expect(record.tokensAfter).toBe(record.tokensBefore);
});

const hosted = (name: string, providerData: object) => ({ type: 'hosted_tool_call', name, providerData });
const approval = { type: 'mcp_approval_request', id: 'a1', name: 'refund', arguments: '{}', server_label: 'shop' };
const geminiPart = (part: object) => ({ role: 'model', parts: [part] });

describe.each<[string, object, (words: string) => object]>([
  [
    'a program',
    { type: 'program', id: 'p1', call_id: 'c1', code: 'run()', fingerprint: 'f' },
    (result) => ({ type: 'program_output', id: 'p2', call_id: 'c1', result }),
  ],
  [
    'a program of the Agents SDK',
    { type: 'program', callId: 'c1', code: 'run()', fingerprint: 'f' },
    (output) => ({ type: 'program_output', callId: 'c1', output }),
  ],
  [
    'a local shell call',
    { type: 'local_shell_call', id: 'l1', call_id: 'c1', action: { command: ['ls'] } },
    (output) => ({ type: 'local_shell_call_output', id: 'c1', output }),
  ],
  [
    'a video call',
    { type: 'video_read_call', id: 'v1', call_id: 'c1', start_seconds: 0 },
    (output) => ({ type: 'video_read_call_output', call_id: 'c1', output }),
  ],
  [
    'a tool search on the server',
    { type: 'tool_search_call', id: 't1', call_id: null, arguments: {} },
    (description) => ({ type: 'tool_search_output', id: 't2', call_id: null, tools: [{ description }] }),
  ],
  ['an approval', approval, (reason) => ({ type: 'mcp_approval_response', approval_request_id: 'a1', reason })],
  [
    'an approval of the Agents SDK',
    hosted('refund', approval),
    (reason) => hosted('mcp_approval_response', { approve: false, approval_request_id: 'a1', reason }),
  ],
  [
    'code that Gemini ran',
    geminiPart({ executableCode: { code: 'run()' } }),
    (output) => geminiPart({ codeExecutionResult: { output } }),
  ],
  [
    'a tool that Gemini ran',
    geminiPart({ toolCall: { id: 'c1', toolType: 'URL_CONTEXT', args: {} } }),
    (page) => geminiPart({ toolResponse: { id: 'c1', response: { page } } }),
  ],
])('%s', (_, call, resultOf) => {
  const before = [call, resultOf(WORDS), ask];

  test('is a call and a result, and is sized', () => {
    const record = compact(before, [ask]);
    expect(typesIn(record)).toEqual({ tool_call: 1, tool_result: 1 });
    expect(record).toMatchObject({ tokensBefore: 11, warnings: [] });
  });

  test('is a pair', () => {
    expect(compact(before, before.slice(1)).warnings).toEqual(['broken_tool_pair']);
  });

  test('stays when its result is cleared', () => {
    expect(compact(before, [call, resultOf('cleared'), ask])).toMatchObject({ itemsRemoved: 0, itemsModified: 1 });
  });
});

test.each<[string, (images: string[]) => object]>([
  [
    'Anthropic',
    (images) =>
      shows({
        type: 'tool_result',
        tool_use_id: 'c1',
        content: images.map((data) => ({ type: 'image', source: { type: 'base64', data } })),
      }),
  ],
  [
    'Responses',
    (images) => ({
      type: 'function_call_output',
      call_id: 'c1',
      output: images.map((id) => ({ type: 'input_image', file_id: id })),
    }),
  ],
  [
    'the Agents SDK',
    (images) => ({
      type: 'function_call_result',
      callId: 'c1',
      output: images.map((id) => ({ type: 'input_image', image: { id } })),
    }),
  ],
  [
    'Gemini',
    (images) => ({
      parts: [{ functionResponse: { name: 'shoot', parts: images.map((data) => ({ inlineData: { data } })) } }],
    }),
  ],
  [
    'Bedrock',
    (images) =>
      shows({
        toolResult: {
          toolUseId: 'c1',
          content: images.map((data) => ({ image: { source: { bytes: Buffer.from(data) } } })),
        },
      }),
  ],
  [
    'ai',
    (images) => {
      const value = images.map((path) => ({ type: 'file', data: { type: 'url', url: new URL(`file:///${path}`) } }));
      return { role: 'tool', content: [{ type: 'tool-result', toolCallId: 'c1', output: { type: 'content', value } }] };
    },
  ],
  [
    'pi',
    (images) => ({ role: 'toolResult', toolCallId: 'c1', content: images.map((data) => ({ type: 'image', data })) }),
  ],
])('every image in a result of %s is compared, and none is sized', (_, resultOf) => {
  const before = [resultOf(['AAAA', 'BBBB'])];
  expect(compact(before, [resultOf(['AAAA'])])).toMatchObject({ itemsModified: 1, tokensBefore: 0, warnings: [] });
  expect(compact(before, [resultOf(['AAAA', 'BBBB'])]).outcome).toBe('skipped');
});

test.each(
  Object.entries({
    'a plain-text document': shows({ type: 'document', source: { type: 'text', data: WORDS } }),
    'a document of blocks': shows({
      type: 'document',
      source: { type: 'content', content: [{ ...text, text: WORDS }] },
    }),
    'a document of Bedrock': shows({ document: { name: 'rows', source: { text: WORDS } } }),
    'a text file of ai': shows({ type: 'file', mediaType: 'text/plain', data: { type: 'text', text: WORDS } }),
    'a text file of LangChain': shows({ type: 'text-plain', text: WORDS }),
  }),
)('%s is sized by its text', (_, message) => {
  expect(compact([message], [])).toMatchObject({ tokensBefore: 7, removed: { user_message: 1 } });
});

const failed = { type: 'mcp_call', id: 'm1', name: 'refund', arguments: '{}', error: WORDS };

test.each([failed, hosted('mcp_call', failed)])('the error of a failed MCP call is its result (%#)', (item) => {
  expect(compact([item], [])).toMatchObject({ tokensBefore: 9, removed: { tool_result: 1 } });
});

test.each([{ id: 'msg_1' }, { id: 'msg_1', type: null }, { id: 'msg_1', type: 'item_reference' }])(
  'the reference %j has no size and no type',
  (reference) => {
    const record = compact([reference, ask], [ask]);
    expect(record).toMatchObject({ itemsRemoved: 1, tokensAfter: 2 });
    expect([record.tokensBefore, record.removed]).toEqual([undefined, undefined]);
  },
);

test('a list of MCP tools is `other`', () => {
  const list = { type: 'mcp_list_tools', id: 'l1', tools: [{ name: 'refund' }] };
  expect(typesIn(compact([list, hosted('mcp_list_tools', list)], []))).toEqual({ other: 2 });
});
