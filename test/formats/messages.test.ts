import { AIMessage, HumanMessage, SystemMessage, ToolMessage } from '@langchain/core/messages';
import { JsonTraceSerializer } from '@opentelemetry/otlp-transformer';
import { createSummaryMessage } from 'ai';
import { describe, expect, test } from 'vitest';
import { runCli } from '../cli/run-cli.js';
import { assistant, call, result, user } from '../core/messages.js';
import { exported, instrument } from '../support/telemetry.js';
import { compact, typesIn } from './support.js';

const [ASK, FOUND, REPLY] = ['Which gate is mine?', 'Gate B7 at noon', 'It is B7.'];
const [id, name, args] = ['c1', 'look_up', { flight: 'LH400' }];
const text = (words: string) => ({ type: 'text', text: words });

const langchain = (words: string) => new HumanMessage(words);
const LANGCHAIN = [
  langchain(ASK),
  new AIMessage({ content: '', tool_calls: [{ id, name, args }] }),
  new ToolMessage({ content: FOUND, tool_call_id: id, name }),
  new AIMessage(REPLY),
];
const serialised = (message: object) => JSON.parse(JSON.stringify(message));
const RESPONSES = [user(ASK), call(id, name, args), result(id, FOUND), assistant(REPLY)];

/** One turn, and how a user's message is written. */
const SHAPES: Record<string, [turn: unknown[], say: (words: string) => unknown]> = {
  Chat: [
    [
      user(ASK),
      { ...assistant(''), tool_calls: [{ id, type: 'function', function: { name, arguments: JSON.stringify(args) } }] },
      { role: 'tool', tool_call_id: id, content: FOUND },
      assistant(REPLY),
    ],
    user,
  ],
  'Agents SDK': [
    [
      user(ASK),
      { type: 'function_call', callId: id, name, arguments: JSON.stringify(args) },
      { type: 'function_call_result', callId: id, name, output: text(FOUND) },
      { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: REPLY }] },
    ],
    user,
  ],
  ai: [
    [
      user(ASK),
      { role: 'assistant', content: [{ type: 'tool-call', toolCallId: id, toolName: name, input: args }] },
      {
        role: 'tool',
        content: [{ type: 'tool-result', toolCallId: id, toolName: name, output: { type: 'text', value: FOUND } }],
      },
      assistant(REPLY),
    ],
    user,
  ],
  LangChain: [LANGCHAIN, langchain],
  'LangChain as JSON': [LANGCHAIN.map(serialised), (words) => serialised(langchain(words))],
  'LangChain as stored': [LANGCHAIN.map((message) => message.toDict()), (words) => langchain(words).toDict()],
  pi: [
    [
      { role: 'user', content: [text(ASK)], timestamp: 1 },
      { role: 'assistant', content: [{ type: 'toolCall', id, name, arguments: args }], stopReason: 'toolUse' },
      { role: 'toolResult', toolCallId: id, toolName: name, content: [text(FOUND)], details: { rows: 9 } },
      { role: 'assistant', content: [text(REPLY)], stopReason: 'stop' },
    ],
    (summary) => ({ role: 'compactionSummary', summary, tokensBefore: 9000 }),
  ],
  Bedrock: [
    [
      { role: 'user', content: [{ text: ASK }, { cachePoint: { type: 'default' } }] },
      { role: 'assistant', content: [{ toolUse: { toolUseId: id, name, input: args } }] },
      { role: 'user', content: [{ toolResult: { toolUseId: id, content: [{ text: FOUND }] } }] },
      { role: 'assistant', content: [{ text: REPLY }] },
    ],
    (words) => ({ role: 'user', content: [{ text: words }] }),
  ],
};

describe.each(Object.entries(SHAPES))('a turn in the shape of %s', (_, [turn, say]) => {
  test('is typed, sized and summarised', () => {
    const record = compact(turn, [say('Gate B7.')], { strategy: 'summarize' });
    expect(typesIn(record)).toEqual({ user_message: 1, tool_call: 1, tool_result: 1, assistant_message: 1 });
    expect(record).toMatchObject({ tokensBefore: 13, tokensAfter: 2, warnings: [], part: { content: 'Gate B7.' } });
  });

  test('warns of an empty summary, and of a result that lost its call', () => {
    expect(compact(turn, [say('')], { strategy: 'summarize' }).warnings).toEqual(['empty_summary']);
    expect(compact(turn, turn.slice(2)).warnings).toEqual(['broken_tool_pair']);
  });
});

// Bedrock has its results in the user's messages.
test.each(Object.entries(SHAPES).filter(([shape]) => shape !== 'Bedrock'))(
  'a turn of %s loses nothing when it is rewritten for the Responses API',
  (_, [turn]) => {
    expect(compact(turn, RESPONSES)).toMatchObject({ outcome: 'skipped', itemsRemoved: 0, itemsModified: 0 });
  },
);

test('what the model is not sent as conversation is no item', () => {
  const unsent = [
    new SystemMessage('Be brief.'),
    ['system', 'Be kind.'],
    { role: 'bashExecution', command: 'ls', output: 'a b', excludeFromContext: true },
    { role: 'tool', content: [{ type: 'tool-approval-response', approvalId: 'a1', approved: true }] },
    { type: 'configuration_update', reasoning: { effort: 'low' } },
  ];
  const record = compact([...unsent, ['human', ASK], { role: 'bashExecution', command: 'ls', output: 'a b' }], []);
  expect(record).toMatchObject({ itemsBefore: 2, tokensBefore: 7, removed: { user_message: 1, other: 1 } });
});

test('the message that `ai` marks is the summary, though a longer one was added', () => {
  const summary = createSummaryMessage('Gate B7.');
  const record = compact(RESPONSES, [summary, assistant('Understood, I will carry on.')]);
  expect(record.part.content).toBe('Gate B7.');
  expect(typesIn(compact([createSummaryMessage('Seat 4A.'), user(ASK)], [user(ASK)]))).toEqual({ summary: 1 });
});

describe.each([
  ['messages', (words: string) => ({ speaker: 'guest', says: words })],
  ['fields', (words: string) => ({ role: 'user', says: words })],
  ['blocks', (words: string) => ({ role: 'user', content: [{ utterance: words }] })],
])('of %s that we cannot read', (_, say) => {
  test('no type and no warning is claimed', async () => {
    const { compaction, records } = instrument({ pinned: ['Which gate'] });
    compaction.traceCompaction({ items: [say(ASK), say(REPLY)], tokenThreshold: 2 }, (step) => {
      step.setSummarizerInput('Nothing.');
      return [say('A summary that is longer than all that it replaces. '.repeat(3))];
    });
    expect(records).toMatchObject([{ outcome: 'applied', itemsRemoved: 2, warnings: [] }]);
    expect(Object.keys(exported.compactions()[0] ?? {}).filter((key) => /^removed\.|unsummarized/.test(key))).toEqual(
      [],
    );
    expect(await exported.count('removed_items', { item_type: undefined })).toBe(2);
  });

  test('one that is kept hides nothing about the rest', () => {
    const kept = say(ASK);
    const record = compact([kept, ...RESPONSES], [kept, ...RESPONSES.slice(2)]);
    expect(typesIn(record)).toEqual({ user_message: 1, tool_call: 1 });
    expect(record.warnings).toEqual(['broken_tool_pair']);
  });
});

test('`check` passes a span with no counts by type', { timeout: 30_000 }, async () => {
  expect(compact([{ speaker: 'guest' }, user(ASK)], [user(ASK)])).not.toHaveProperty('removed');
  const input = Buffer.from(JsonTraceSerializer.serializeRequest(exported.spans()) ?? []);
  expect(await runCli(['check', '-'], { input })).toMatchObject({ code: 0 });
});
