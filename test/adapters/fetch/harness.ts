import { diag } from '@opentelemetry/api';
import { expect, onTestFinished } from 'vitest';
import { watchFetch } from '../../../instrumentations/fetch/index.js';
import { wireKitOf } from '../../../src/node/transports/kit.js';
import { itemsOf } from '../../../src/observer/index.js';
import { Patcher } from '../../../src/observer/patching/patcher.js';
import { type Script, startModelServer } from '../../support/model-server.js';

/** A kit whose reporter only notes what it is told. */
export function notingKit({ isInner = false } = {}) {
  const calls: { request; endings: string[]; reply? }[] = [];
  const patcher = new Patcher();
  patcher.setActive(true);
  const reporter = {
    isAwaitedRequest: () => isInner,
    noteActiveSpan() {},
    noteSending() {},
    afterSend: (work) => work,
    scopePutOff: () => ({ run: (work) => work() }),
    catchUp() {},
    option() {},
    modelCall(request) {
      const call: (typeof calls)[number] = { request, endings: [] };
      calls.push(call);
      return {
        run: (work) => work(),
        hasOuterLayer: true,
        replied(reply) {
          call.endings.push('replied');
          call.reply = reply;
        },
        failed: () => call.endings.push('failed'),
        refused() {},
        dismiss: () => call.endings.push('dismissed'),
      };
    },
  };
  return { calls, kit: { patcher, ...wireKitOf(reporter as never) } as never, patcher };
}

/** Watches the global `fetch`, or `below` in its place, until the test ends. */
export function watch(below = globalThis.fetch, options = {}) {
  const original = globalThis.fetch;
  const faults: unknown[] = [];
  diag.setLogger({ error: (_, fault) => faults.push(fault) } as never, { suppressOverrideMessage: true });
  onTestFinished(() => {
    globalThis.fetch = original;
    diag.disable();
    expect(faults).toEqual([]);
  });
  globalThis.fetch = below;
  const noting = notingKit(options);
  watchFetch(noting.kit);
  return noting;
}

export async function serve(script?: Script) {
  const server = await startModelServer(script);
  onTestFinished(server.close);
  return server;
}

/** Each part as its text, after the id and the name of a call. */
export const said = (history) =>
  history &&
  itemsOf(history).flatMap(({ parts }) =>
    parts.map(({ kind, id, toolName, text }) => (kind === 'tool_call' ? `${id} ${toolName} ${text}` : text)),
  );

/** Nothing can listen on port 0. */
export const NOWHERE = 'http://127.0.0.1:0';
export const CHAT = `${NOWHERE}/v1/chat/completions`;
export const QUESTION = { model: 'small', messages: [{ role: 'user', content: 'Hello' }] };
export const post = (body: object = QUESTION) => ({ method: 'POST', body: JSON.stringify(body) });
export const sse = (...events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`);
export const delta = (fields, finish_reason = null) => ({ choices: [{ index: 0, delta: fields, finish_reason }] });

/** A byte stream that makes a chunk only when one is read, and notes what is asked of it. */
export function source(chunks: (string | Uint8Array | Error)[]) {
  const log: string[] = [];
  const left = [...chunks];
  const stream = new ReadableStream({
    type: 'bytes',
    pull(controller) {
      log.push('pull');
      const chunk = left.shift();
      if (chunk instanceof Error) throw chunk;
      if (chunk !== undefined) return controller.enqueue(new Uint8Array(Buffer.from(chunk)));
      controller.close();
      controller.byobRequest?.respond(0);
    },
    cancel: (reason) => void log.push(`cancel ${reason}`),
  });
  return { log, fetch: async () => new Response(stream) };
}
