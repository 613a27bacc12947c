import { vi } from 'vitest';
import type { Driver } from '../compare.js';
import { anthropicModel, chatModel, geminiModel, openAIModel } from '../models.js';
import { BASE_URL, fetchOf } from '../network.js';

const APIS = [
  { model: chatModel, path: () => '/chat/completions', body: (messages) => ({ messages }) },
  { model: openAIModel, path: () => '/responses', body: (input) => ({ input }) },
  { model: anthropicModel, path: () => '/messages', body: (messages) => ({ messages }) },
  {
    model: geminiModel,
    path: (isStreamed) => `/models/gemini:${isStreamed ? 'streamGenerateContent?alt=sse' : 'generateContent'}`,
    body: (messages) => ({ contents: messages.map(({ role, content }) => ({ role, parts: [{ text: content }] })) }),
  },
];

const decoded = (chunk) => Buffer.from(chunk).toString();

/** Whether a pipe has asked for its next chunk when it is cancelled in the same tick is a race in any app. */
async function* atRest(world, stream) {
  for await (const chunk of stream) {
    await world.gate('reader');
    yield chunk;
  }
}

/** A loop on bare `fetch` that keeps its last messages, and takes its replies in every way that a `Response` offers. */
export const bareFetch: Driver = (world, _, compaction) => {
  const api = world.script.pick('api', APIS);
  vi.stubGlobal('fetch', fetchOf(world, api.model));
  // A stub takes the place of the function that was watched.
  if (compaction.isEnabled()) {
    compaction.disable();
    compaction.enable();
  }

  const take = (response: Response, turn) =>
    world.choose('taken', [
      () => (turn.streamed ? response.text() : response.json()),
      () => world.read(response.body, turn, decoded),
      () => world.read(atRest(world, response.body.pipeThrough(new TextDecoderStream())), turn),
      () =>
        response.body.pipeTo(new WritableStream({ write: (chunk) => world.step('sent on', decoded(chunk), () => {}) })),
      async () => [await response.clone().text(), await new Response(response.body).text()],
      () => response.body.cancel(),
      () => world.see('never read'),
    ])();

  const histories = {};
  return async (turn) => {
    const { conversationId, text, signal, streamed } = turn;
    const items = [...(histories[conversationId] ?? []), { role: 'user', content: text }];
    const messages = compaction.traceCompaction({ conversationId, items }, () => items.slice(-1));
    histories[conversationId] = messages;
    const body = JSON.stringify({ model: 'small', stream: streamed, ...api.body(messages) });
    const response = await fetch(BASE_URL + api.path(streamed), { method: 'POST', body, signal });
    world.see('status', response.status);
    return take(response, turn);
  };
};
