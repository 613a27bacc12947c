// Plays Anthropic's Messages API on loopback, so that real clients can run with no key and no network.

import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

export type Block = Readonly<Record<string, unknown>>;

export interface AnthropicMessage {
  readonly role: string;
  readonly content: string | readonly Block[];
}

export interface AnthropicRequest {
  readonly path: string;
  readonly body: Block & { readonly messages: readonly AnthropicMessage[] };
  /** What the model reads of `messages`: all from the last compaction block that holds a summary. */
  readonly context: readonly AnthropicMessage[];
}

export interface AnthropicReply {
  readonly content: readonly Block[];
  /** By default it is worked out from the lengths, with an iteration for each compaction block. */
  readonly usage?: object;
  readonly appliedEdits?: readonly Block[];
  /** A stream sends an error event in place of its first event of this type. */
  readonly breaksAt?: string;
}

/** A script that throws makes an HTTP error with the error's message, `details` and `status`, by default 400. */
export type AnthropicScript = (request: AnthropicRequest) => AnthropicReply | Promise<AnthropicReply>;

export interface ScriptedAnthropic {
  /** Without `/v1`, as Anthropic's own client takes it. */
  readonly baseURL: string;
  readonly requests: readonly AnthropicRequest[];
  close(): Promise<void>;
}

export const textBlock = (text: string): Block => ({ type: 'text', text });

export const toolUseBlock = (id: string, name: string, input: object): Block => ({ type: 'tool_use', id, name, input });

/** `null` is a compaction that failed. */
export const compactionBlock = (content: string | null): Block => ({ type: 'compaction', content });

export async function startScriptedAnthropic(script: AnthropicScript): Promise<ScriptedAnthropic> {
  const requests: AnthropicRequest[] = [];

  async function answer(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const body = (await json(incoming)) as AnthropicRequest['body'];
    const request = { path: incoming.url ?? '', body, context: contextOf(body.messages) };
    const id = `msg_${requests.push(request)}`;
    const { content, usage = usageOf(request.context, content), appliedEdits = [], breaksAt } = await script(request);
    const lastType = content.at(-1)?.type;
    const stop = { stop_reason: lastType === 'tool_use' || lastType === 'compaction' ? lastType : 'end_turn' };
    const opening = { id, type: 'message', role: 'assistant', model: body.model, stop_sequence: null };
    const closing = {
      usage,
      ...('context_management' in body && { context_management: { applied_edits: appliedEdits } }),
    };
    if (!body.stream) return sendJson(outgoing, 200, { ...opening, content, ...stop, ...closing });

    // As with the real API, a stream opens with the bill of its first iteration, which may be the summariser's.
    const firstBill = { ...((usage as { iterations?: object[] }).iterations?.[0] ?? usage), type: undefined };
    const events: Block[] = [
      { type: 'message_start', message: { ...opening, content: [], stop_reason: null, usage: firstBill } },
      ...content.flatMap(eventsOf),
      { type: 'message_delta', delta: { ...stop, stop_sequence: null }, ...closing },
      { type: 'message_stop' },
    ];
    const broken = events.findIndex(({ type }) => type === breaksAt);
    if (broken >= 0) events.splice(broken, events.length, errorBody('overloaded_error', 'Overloaded'));
    outgoing.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of events) outgoing.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    outgoing.end();
  }

  // On a busy machine, an idle connection would be closed just as the client uses it again.
  const server = createServer({ keepAliveTimeout: 600_000 }, (incoming, outgoing) => {
    answer(incoming, outgoing).catch(
      ({ message, details, status = 400 }: Error & { details?: Block; status?: number }) =>
        sendJson(outgoing, status, errorBody('invalid_request_error', message, details)),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    baseURL: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}

const isSummary = ({ type, content }: Block): boolean => type === 'compaction' && Boolean(content);

function contextOf(messages: readonly AnthropicMessage[]): readonly AnthropicMessage[] {
  let context: AnthropicMessage[] = [];
  for (const { role, content } of messages) {
    const start = typeof content === 'string' ? -1 : content.findLastIndex(isSummary);
    if (start < 0) context.push({ role, content });
    else context = [{ role, content: content.slice(start) }];
  }
  return context;
}

function usageOf(context: readonly AnthropicMessage[], content: readonly Block[]): object {
  const tokens = (value: unknown): number => Math.ceil(JSON.stringify(value).length / 4);
  const bill = (input: unknown, output: unknown): object => ({
    input_tokens: tokens(input),
    output_tokens: tokens(output),
    cache_read_input_tokens: 0,
    cache_creation_input_tokens: 0,
  });
  const compactions = content.filter(({ type }) => type === 'compaction');
  const reply = bill(content.findLast(isSummary) ?? context, content);
  if (compactions.length === 0) return reply;
  const iterations = compactions.map((block) => ({ type: 'compaction', ...bill(context, block) }));
  if (content.at(-1)?.type === 'compaction') return { input_tokens: 0, output_tokens: 0, iterations };
  return { ...reply, iterations: [...iterations, { type: 'message', ...reply }] };
}

function eventsOf(block: Block, index: number): Block[] {
  const inParts: Record<string, [empty: Block, delta: Block]> = {
    text: [{ text: '' }, { type: 'text_delta', text: block.text }],
    tool_use: [{ input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }],
    compaction: [{ content: null }, { type: 'compaction_delta', content: block.content }],
  };
  const [empty, delta] = inParts[String(block.type)] ?? [];
  return [
    { type: 'content_block_start', index, content_block: { ...block, ...empty } },
    ...(delta ? [{ type: 'content_block_delta', index, delta }] : []),
    { type: 'content_block_stop', index },
  ];
}

const errorBody = (type: string, message: string, details?: Block): Block => ({
  type: 'error',
  error: { type, message, details },
});

function sendJson(outgoing: ServerResponse, status: number, body: object): void {
  outgoing.writeHead(status, { 'content-type': 'application/json', 'retry-after-ms': '1' }).end(JSON.stringify(body));
}
