// For each API of the model server: how it reads a request, and how it words an answer.
import { crc32 } from 'node:zlib';

export type Api = 'chat' | 'responses' | 'anthropic' | 'gemini' | 'bedrock';

/** One text, tool call or tool result. A message with several blocks gives several. */
export interface Entry {
  kind: 'user' | 'assistant' | 'tool_call' | 'tool_result' | 'other';
  /** The words, a call's arguments as JSON, or a result. */
  text: string;
  id?: string;
  tool?: string;
  /** The position of its message in the request's own list. */
  position: number;
}

export interface Received {
  api: Api;
  /** From 1. */
  number: number;
  path: string;
  body;
  model: string;
  isStreamed: boolean;
  /** With the system and developer messages, which are not among the entries. */
  instructions: string;
  entries: Entry[];
  tools: string[];
  /** What it was billed, once it is answered. */
  usage?: { inputTokens: number; outputTokens: number };
}

export interface Answer {
  number: number;
  model: string;
  text?: string;
  call?: { id: string; name: string; args: object };
  isCutOff: boolean;
  inputTokens: number;
  outputTokens: number;
}

interface Dialect {
  path: RegExp;
  read(body, path: string): Pick<Received, 'model' | 'isStreamed' | 'instructions' | 'entries' | 'tools'>;
  reply(answer: Answer): object;
  stream(answer: Answer, request: Received): { type: string; frames: (string | Buffer)[] };
}

const json = JSON.stringify;
const list = (value) => (value === undefined || value === null ? [] : [value].flat());
const words = (content): string =>
  list(content)
    .map((block) => (typeof block === 'string' ? block : (block.text ?? json(block.json ?? block))))
    .join('\n');
const halves = (text: string) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];
const ending = ({ call, isCutOff }: Answer, [complete, called, cut]: string[]) =>
  call ? called : isCutOff ? cut : complete;

const isInstruction = ({ role }) => role === 'system' || role === 'developer';
const instructionsIn = (messages, beside?) =>
  words([...list(beside), ...messages.filter(isInstruction).flatMap(({ content }) => content)]);
const entriesOf = (messages, read): Entry[] =>
  messages.flatMap((message, position) =>
    isInstruction(message) ? [] : list(read(message)).map((entry) => ({ ...entry, position })),
  );
const said = (role, block) =>
  typeof (block.text ?? block) === 'string' && !block.thought
    ? { kind: role === 'assistant' || role === 'model' ? 'assistant' : 'user', text: block.text ?? block }
    : { kind: 'other', text: json(block) };
const allSaid = ({ role, content }) => list(content || undefined).map((block) => said(role, block));
const called = (id, tool, args) => ({
  kind: 'tool_call',
  id,
  tool,
  text: typeof args === 'string' ? args : json(args),
});
const answered = (id, content) => ({ kind: 'tool_result', id, text: words(content) });

const sse = (events, ...last: string[]) => ({
  type: 'text/event-stream',
  frames: [...events.map((event) => `${event.type ? `event: ${event.type}\n` : ''}data: ${json(event)}\n\n`), ...last],
});

export function awsFrame(type: string, payload: object, kind = 'event') {
  const fields = { [`:${kind}-type`]: type, ':content-type': 'application/json', ':message-type': kind };
  const headers = Buffer.concat(
    Object.entries(fields).flatMap(([name, value]) =>
      [[name.length], name, [7, 0, value.length], value].map((bytes) => Buffer.from(bytes)),
    ),
  );
  const frame = Buffer.concat([Buffer.alloc(12), headers, Buffer.from(json(payload)), Buffer.alloc(4)]);
  frame.writeUInt32BE(frame.length, 0);
  frame.writeUInt32BE(headers.length, 4);
  frame.writeUInt32BE(crc32(frame.subarray(0, 8)), 8);
  frame.writeUInt32BE(crc32(frame.subarray(0, -4)), frame.length - 4);
  return frame;
}

const chat = {
  path: /\/chat\/completions$/,
  read: ({ model, stream, messages, tools }) => ({
    model,
    isStreamed: stream === true,
    instructions: instructionsIn(messages),
    tools: list(tools).map((tool) => tool.function?.name),
    entries: entriesOf(messages, (message) =>
      message.role === 'tool'
        ? answered(message.tool_call_id, message.content)
        : [
            ...allSaid(message),
            ...list(message.tool_calls).map(({ id, function: call }) => called(id, call.name, call.arguments)),
          ],
    ),
  }),
  reply(answer: Answer) {
    const { number, model, text = null, call, inputTokens: input, outputTokens: output } = answer;
    const calls = call && [
      { id: call.id, type: 'function', function: { name: call.name, arguments: json(call.args) } },
    ];
    const message = { role: 'assistant', content: text, tool_calls: calls };
    return {
      id: `chatcmpl-${number}`,
      object: 'chat.completion',
      created: 1,
      model,
      choices: [{ index: 0, message, finish_reason: ending(answer, ['stop', 'tool_calls', 'length']) }],
      usage: { prompt_tokens: input, completion_tokens: output, total_tokens: input + output },
    };
  },
  stream(answer: Answer, { body }: Received) {
    const { choices, usage, ...head } = chat.reply(answer);
    const { text, call } = answer;
    const piece = (fields) => ({ tool_calls: [{ index: 0, ...fields }] });
    const deltas = [
      { role: 'assistant', content: call ? null : '' },
      ...list(text && halves(text)).map((content) => ({ content })),
      ...list(call).flatMap(({ id, name, args }) => [
        piece({ id, type: 'function', function: { name, arguments: '' } }),
        ...halves(json(args)).map((half) => piece({ function: { arguments: half } })),
      ]),
    ];
    const chunks = [
      ...deltas.map((delta) => ({ choices: [{ index: 0, delta, finish_reason: null }] })),
      { choices: [{ index: 0, delta: {}, finish_reason: choices[0].finish_reason }] },
      ...(body.stream_options?.include_usage ? [{ choices: [], usage }] : []),
    ];
    const events = chunks.map((chunk) => ({ ...head, object: 'chat.completion.chunk', ...chunk }));
    return sse(events, 'data: [DONE]\n\n');
  },
};

const responses = {
  path: /\/responses$/,
  read({ model, stream, input, instructions, tools }) {
    const items = typeof input === 'string' ? [{ role: 'user', content: input }] : list(input);
    return {
      model,
      isStreamed: stream === true,
      instructions: instructionsIn(items, instructions),
      tools: list(tools).map((tool) => tool.name ?? tool.type),
      entries: entriesOf(items, (item) => {
        if (item.type === 'function_call') return called(item.call_id, item.name, item.arguments);
        if (item.type === 'function_call_output') return answered(item.call_id, item.output);
        return item.role ? allSaid(item) : { kind: 'other', text: json(item) };
      }),
    };
  },
  reply({ number, model, text, call, isCutOff, inputTokens: input, outputTokens: output }: Answer) {
    const items = [
      ...list(text).map(() => ({
        type: 'message',
        id: `msg_${number}`,
        role: 'assistant',
        content: [{ type: 'output_text', text, annotations: [] }],
      })),
      ...list(call).map(({ id, name, args }) => ({
        type: 'function_call',
        id: `fc_${number}`,
        call_id: id,
        name,
        arguments: json(args),
      })),
    ];
    return {
      id: `resp_${number}`,
      object: 'response',
      created_at: 1,
      model,
      status: isCutOff ? 'incomplete' : 'completed',
      incomplete_details: isCutOff ? { reason: 'max_output_tokens' } : null,
      output: items.map((item) => ({ ...item, status: 'completed' })),
      usage: { input_tokens: input, output_tokens: output, total_tokens: input + output },
    };
  },
  stream(answer: Answer) {
    const response = responses.reply(answer);
    const itemEvents = (item, output_index) => {
      const [part] = list(item.content);
      const where = { output_index, item_id: item.id, ...(part && { content_index: 0 }) };
      const type = part ? 'response.output_text.delta' : 'response.function_call_arguments.delta';
      const empty = part ? { content: [] } : { arguments: '' };
      return [
        { type: 'response.output_item.added', output_index, item: { ...item, ...empty, status: 'in_progress' } },
        ...list(part).map(() => ({ type: 'response.content_part.added', ...where, part: { ...part, text: '' } })),
        ...halves(part?.text ?? item.arguments).map((delta) => ({ type, ...where, delta })),
        { type: 'response.output_item.done', output_index, item },
      ];
    };
    const opening = { ...response, status: 'in_progress', incomplete_details: null, output: [], usage: null };
    const events = [
      { type: 'response.created', response: opening },
      ...response.output.flatMap(itemEvents),
      { type: `response.${response.status}`, response },
    ];
    return sse(events.map((event, sequence_number) => ({ ...event, sequence_number })));
  },
};

const anthropic = {
  path: /\/messages$/,
  read: ({ model, stream, system, messages, tools }) => ({
    model,
    isStreamed: stream === true,
    instructions: instructionsIn(messages, system),
    tools: list(tools).map((tool) => tool.name),
    entries: entriesOf(messages, ({ role, content }) =>
      list(content).map((block) => {
        if (block.type === 'tool_use') return called(block.id, block.name, block.input);
        return block.type === 'tool_result' ? answered(block.tool_use_id, block.content) : said(role, block);
      }),
    ),
  }),
  reply: (answer: Answer) => ({
    id: `msg_${answer.number}`,
    type: 'message',
    role: 'assistant',
    model: answer.model,
    content: [
      ...list(answer.text).map((text) => ({ type: 'text', text })),
      ...list(answer.call).map(({ id, name, args }) => ({ type: 'tool_use', id, name, input: args })),
    ],
    stop_reason: ending(answer, ['end_turn', 'tool_use', 'max_tokens']),
    stop_sequence: null,
    usage: { input_tokens: answer.inputTokens, output_tokens: answer.outputTokens },
  }),
  stream(answer: Answer) {
    const { content, stop_reason, usage, ...head } = anthropic.reply(answer);
    const blockEvents = (block, index) => [
      { type: 'content_block_start', index, content_block: { ...block, ...(block.id ? { input: {} } : { text: '' }) } },
      ...halves(block.text ?? json(block.input)).map((half) => ({
        type: 'content_block_delta',
        index,
        delta: block.id ? { type: 'input_json_delta', partial_json: half } : { type: 'text_delta', text: half },
      })),
      { type: 'content_block_stop', index },
    ];
    const message = { ...head, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } };
    const delta = { stop_reason, stop_sequence: null };
    return sse([
      { type: 'message_start', message },
      ...content.flatMap(blockEvents),
      { type: 'message_delta', delta, usage: { output_tokens: usage.output_tokens } },
      { type: 'message_stop' },
    ]);
  },
};

const gemini = {
  path: /:(?:generateContent|streamGenerateContent)$/,
  read: ({ contents, systemInstruction, tools }, path: string) => ({
    model: /([^/]+):\w+(?:\?|$)/.exec(path)[1],
    isStreamed: path.includes(':stream'),
    instructions: words(systemInstruction?.parts),
    tools: list(tools).flatMap((tool) => list(tool.functionDeclarations).map(({ name }) => name)),
    entries: entriesOf(contents, ({ role, parts }) =>
      parts.map((part) => {
        const { functionCall: call, functionResponse: result } = part;
        if (call) return called(call.id, call.name, call.args);
        return result ? answered(result.id, json(result.response)) : said(role, part);
      }),
    ),
  }),
  reply(answer: Answer, parts = geminiParts(answer, list), isLast = true) {
    const { model, inputTokens: input, outputTokens: output } = answer;
    const finishReason = isLast ? ending(answer, ['STOP', 'STOP', 'MAX_TOKENS']) : undefined;
    return {
      candidates: [{ index: 0, content: { role: 'model', parts }, finishReason }],
      usageMetadata: { promptTokenCount: input, candidatesTokenCount: output, totalTokenCount: input + output },
      modelVersion: model,
    };
  },
  stream(answer: Answer, { path }: Received) {
    const parts = geminiParts(answer, halves);
    const events = parts.map((part, index) => gemini.reply(answer, [part], index === parts.length - 1));
    if (path.includes('alt=sse')) return sse(events);
    const frames = events.map((event, index) => (index === 0 ? '[' : ',\r\n') + json(event, null, 2));
    return { type: 'application/json', frames: [...frames, ']'] };
  },
};

const geminiParts = ({ text, call }: Answer, split): object[] => [
  ...list(text && split(text)).map((piece) => ({ text: piece })),
  ...list(call).map((functionCall) => ({ functionCall })),
];

const bedrock = {
  path: /\/converse(?:-stream)?$/,
  read: ({ system, messages, toolConfig }, path: string) => ({
    model: decodeURIComponent(path.split('/').at(-2)),
    isStreamed: path.endsWith('-stream'),
    instructions: words(list(system).filter((block) => block.text)),
    tools: list(toolConfig?.tools).flatMap((tool) => list(tool.toolSpec?.name)),
    entries: entriesOf(messages, ({ role, content }) =>
      content.map((block) => {
        const { toolUse: call, toolResult: result } = block;
        if (call) return called(call.toolUseId, call.name, call.input);
        return result ? answered(result.toolUseId, result.content) : said(role, block);
      }),
    ),
  }),
  reply(answer: Answer) {
    const { text, call, inputTokens, outputTokens } = answer;
    const content = [
      ...list(text).map(() => ({ text })),
      ...list(call).map(({ id, name, args }) => ({ toolUse: { toolUseId: id, name, input: args } })),
    ];
    return {
      output: { message: { role: 'assistant', content } },
      stopReason: ending(answer, ['end_turn', 'tool_use', 'max_tokens']),
      usage: { inputTokens, outputTokens, totalTokens: inputTokens + outputTokens },
      metrics: { latencyMs: 1 },
    };
  },
  stream(answer: Answer) {
    const { output, stopReason, usage, metrics } = bedrock.reply(answer);
    const blockFrames = ({ text, toolUse }, contentBlockIndex) => [
      ...list(toolUse).map(({ toolUseId, name }) =>
        awsFrame('contentBlockStart', { contentBlockIndex, start: { toolUse: { toolUseId, name } } }),
      ),
      ...halves(text ?? json(toolUse.input)).map((half) =>
        awsFrame('contentBlockDelta', {
          contentBlockIndex,
          delta: toolUse ? { toolUse: { input: half } } : { text: half },
        }),
      ),
      awsFrame('contentBlockStop', { contentBlockIndex }),
    ];
    const frames = [
      awsFrame('messageStart', { role: 'assistant' }),
      ...output.message.content.flatMap(blockFrames),
      awsFrame('messageStop', { stopReason }),
      awsFrame('metadata', { usage, metrics }),
    ];
    return { type: 'application/vnd.amazon.eventstream', frames };
  },
};

export const APIS: Record<Api, Dialect> = { chat, responses, anthropic, gemini, bedrock };
