// An app that knows nothing of us: it keeps a list, and sends it to any of five APIs with bare `fetch`.
import { onTestFinished } from 'vitest';
import { type Api, type Received, type Scripted, startModelServer } from '../support/model-server.js';
import { asReplicas } from '../support/telemetry.js';

export interface Message {
  kind: 'user' | 'assistant' | 'tool_call' | 'tool_result';
  text: string;
  id?: string;
  /** On Anthropic's Messages, the tool of a call. */
  name?: string;
  /** In Chat Completions, the text that goes with a call. */
  preface?: string;
}

export interface Call {
  api?: Api;
  model?: string;
  system?: string;
  /** On Chat Completions, a second system message. */
  notice?: string;
  stream?: boolean;
  /** On Chat Completions. A string is the name of the one tool. */
  offersTools?: boolean | string;
  /** On Anthropic's Messages: messages of one role in a row go as one. */
  mergesRoles?: boolean;
  /** What the model is to answer. */
  answer?: Scripted;
}

export const APIS: Api[] = ['chat', 'responses', 'anthropic', 'gemini', 'bedrock'];
export const user = (text: string): Message => ({ kind: 'user', text });
export const assistant = (text: string): Message => ({ kind: 'assistant', text });

const TOOL = 'look_up';
const roleOf = ({ kind }: Message, own = 'assistant') => (kind === 'assistant' || kind === 'tool_call' ? own : 'user');
const pick = (message: Message, text: () => object, call: () => object, result: () => object) =>
  ({ tool_call: call, tool_result: result })[message.kind]?.() ?? text();

const REQUESTS: Record<Api, (list: Message[], call: Call) => [string, object]> = {
  chat: (list, { model, system, notice, stream, offersTools }) => [
    '/v1/chat/completions',
    {
      model,
      stream,
      tools: offersTools
        ? [{ type: 'function', function: { name: offersTools === true ? TOOL : offersTools } }]
        : undefined,
      messages: [
        ...[system, notice].filter(Boolean).map((content) => ({ role: 'system', content })),
        ...list.map((each) =>
          pick(
            each,
            () => ({ role: roleOf(each), content: each.text }),
            () => ({
              role: 'assistant',
              content: each.preface ?? null,
              tool_calls: [{ id: each.id, type: 'function', function: { name: TOOL, arguments: each.text } }],
            }),
            () => ({ role: 'tool', tool_call_id: each.id, content: each.text }),
          ),
        ),
      ],
    },
  ],
  responses: (list, { model, system, stream }) => [
    '/v1/responses',
    {
      model,
      stream,
      instructions: system,
      input: list.map((each) =>
        pick(
          each,
          () => ({ role: roleOf(each), content: each.text }),
          () => ({ type: 'function_call', call_id: each.id, name: TOOL, arguments: each.text }),
          () => ({ type: 'function_call_output', call_id: each.id, output: each.text }),
        ),
      ),
    },
  ],
  anthropic: (list, { model, system, stream, mergesRoles }) => [
    '/v1/messages',
    {
      model,
      stream,
      system,
      messages: list
        .map((each, index) => {
          const block = pick(
            each,
            () => ({ type: 'text', text: each.text }),
            () => ({ type: 'tool_use', id: each.id, name: each.name ?? TOOL, input: JSON.parse(each.text) }),
            () => ({ type: 'tool_result', tool_use_id: each.id, content: each.text }),
          );
          // The cache mark moves with each request.
          const mark = index === list.length - 1 ? { cache_control: { type: 'ephemeral' } } : {};
          return { role: roleOf(each), content: [{ ...block, ...mark }] };
        })
        .reduce((all, message) => {
          if (mergesRoles && all.at(-1)?.role === message.role) all.at(-1).content.push(...message.content);
          else all.push(message);
          return all;
        }, []),
    },
  ],
  gemini: (list, { model, system, stream }) => [
    `/v1beta/models/${model}:${stream ? 'streamGenerateContent?alt=sse' : 'generateContent'}`,
    {
      systemInstruction: system && { parts: [{ text: system }] },
      contents: list.map((each) => ({
        role: roleOf(each, 'model'),
        parts: [
          pick(
            each,
            () => ({ text: each.text }),
            () => ({ functionCall: { id: each.id, name: TOOL, args: JSON.parse(each.text) } }),
            () => ({ functionResponse: { id: each.id, name: TOOL, response: { output: each.text } } }),
          ),
        ],
      })),
    },
  ],
  bedrock: (list, { model, system, stream }) => [
    `/model/${model}/${stream ? 'converse-stream' : 'converse'}`,
    {
      system: system ? [{ text: system }] : undefined,
      messages: list.map((each) => ({
        role: roleOf(each),
        content: [
          pick(
            each,
            () => ({ text: each.text }),
            () => ({ toolUse: { toolUseId: each.id, name: TOOL, input: JSON.parse(each.text) } }),
            () => ({ toolResult: { toolUseId: each.id, content: [{ text: each.text }] } }),
          ),
        ],
      })),
    },
  ],
};

export async function startApp(defaults: Call = {}) {
  const answers = new Map<string, Scripted>();
  const ticketOf = ({ path }: Received) => path.split('/')[1];
  const server = await startModelServer((request) => answers.get(ticketOf(request)) ?? `Answer ${request.number - 1}.`);
  onTestFinished(server.close);
  let [tickets, answered] = [0, 0];

  /** Gives the reply as the app would keep it, and the request as the model received it. */
  async function send(list: Message[], call: Call = {}) {
    const ticket = String(++tickets);
    const options = { api: 'chat' as Api, model: 'main', answer: `Answer ${ticket}.`, ...defaults, ...call };
    const answer =
      typeof options.answer === 'object' && 'tool' in options.answer
        ? { id: `call_${ticket}`, ...options.answer }
        : options.answer;
    answers.set(ticket, answer);
    const [path, body] = REQUESTS[options.api](list, options);
    await (await fetch(`${server.url}/${ticket}${path}`, { method: 'POST', body: JSON.stringify(body) })).arrayBuffer();
    if (++answered === tickets) await asReplicas.restart?.();
    const reply: Message =
      typeof answer === 'object' && 'tool' in answer
        ? { kind: 'tool_call', id: answer.id, text: JSON.stringify(answer.args) }
        : assistant(typeof answer === 'string' ? answer : (answer as { text: string }).text);
    return { reply, received: server.requests.findLast((request) => ticketOf(request) === ticket) };
  }
  return { send, server };
}

export type App = Awaited<ReturnType<typeof startApp>>;

export const lookUp = (query: string): Scripted => ({ tool: TOOL, args: { query } });
export const resultOf = ({ id, text }: Message): Message => ({
  kind: 'tool_result',
  id,
  text: `Found for ${text.replace(/\W/g, '')}: ${'a long and dull row, '.repeat(8)}`,
});

const TYPES = {
  user: 'user_message',
  assistant: 'assistant_message',
  tool_call: 'tool_call',
  tool_result: 'tool_result',
};

/** The oracle: what the model had before it, or had just written, and did not receive again. */
export function lossBetween(earlier: { received: Received; reply: Message }, later: Received) {
  const left = [...later.entries];
  const removed: Record<string, number> = {};
  let modified = 0;
  for (const { kind, id, text } of [...earlier.received.entries, earlier.reply].reverse()) {
    // The last entry is the new one, even if it has an earlier one's words.
    const at = left.findLastIndex(
      (other, index) => index < left.length - 1 && other.kind === kind && (id ? other.id === id : other.text === text),
    );
    if (at < 0) removed[TYPES[kind]] = (removed[TYPES[kind]] ?? 0) + 1;
    else if (left.splice(at, 1)[0].text !== text && kind === 'tool_result') modified++;
  }
  const itemsRemoved = Object.values(removed).reduce((sum, count) => sum + count, 0);
  return itemsRemoved + modified > 0
    ? { itemsRemoved, itemsModified: modified, itemsAfter: later.entries.length, removed }
    : undefined;
}
