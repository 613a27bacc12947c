import * as sdk from 'openai';
import type { Driver } from '../compare.js';
import { chatModel, openAIModel } from '../models.js';
import { clientOptions } from '../network.js';

/** The ways to take a reply that the `openai` and Anthropic clients share. */
export const takeReply = (world, call) =>
  world.choose('taken', [
    () => call,
    () => call,
    async () => (await call.withResponse()).data,
    async () => world.see('raw', await (await call.asResponse()).text()),
    () => world.see('never awaited'),
    () => world.gate('late').then(() => call),
    () => world.gate('late').then(async () => world.see('raw', await (await call.asResponse()).text())),
  ])();

async function readBranches(world, stream, turn) {
  if (!stream) return;
  for (const branch of world.choose('tee', [true, false]) ? stream.tee() : [stream]) await world.read(branch, turn);
}

export const openai: Driver = (world, instrument, compaction) => {
  const { responses } = new (instrument(sdk).OpenAI)(clientOptions(world, openAIModel));
  const histories = {};
  return (turn) =>
    compaction.withConversation(turn.conversationId, async () => {
      const { conversationId, text, signal, streamed } = turn;
      let input = [...(histories[conversationId] ?? []), { role: 'user', content: text }];
      if (world.choose('compacts first', [true, false, false]))
        input = (await takeReply(world, responses.compact({ model: 'gpt-5', input }, { signal })))?.output ?? input;
      histories[conversationId] = input;

      const body = { model: 'gpt-5', input, context_management: [{ type: 'compaction', compact_threshold: 1000 }] };
      let reply: sdk.OpenAI.Responses.Response;
      if (!streamed) reply = await takeReply(world, responses.create(body, { signal }));
      else if (world.choose('helper', [true, false])) {
        const stream = responses.stream(body, { signal });
        await world.read(stream, turn);
        reply = await stream.finalResponse();
      } else
        await readBranches(
          world,
          await takeReply(world, responses.create({ ...body, stream: true }, { signal })),
          turn,
        );
      input.push(...(reply?.output ?? []));
      return reply;
    });
};

/** A chat call is watched only as a hand-written compaction's summariser or next call, so every turn compacts. */
export const openaiChat: Driver = (world, instrument, compaction) => {
  const { completions } = new (instrument(sdk).OpenAI)(clientOptions(world, chatModel)).chat;
  async function ask(messages, turn) {
    const body = { model: 'gpt-5', messages };
    const options = { signal: turn.signal };
    if (!turn.streamed) return takeReply(world, completions.create(body, options));
    const streaming = { ...body, stream_options: { include_usage: world.choose('usage', [true, false]) } };
    if (world.choose('helper', [true, false, false])) {
      const stream = completions.stream(streaming, options);
      await world.read(stream, turn);
      return stream.finalChatCompletion();
    }
    return readBranches(
      world,
      await takeReply(world, completions.create({ ...streaming, stream: true }, options)),
      turn,
    );
  }

  const histories = {};
  return (turn) =>
    compaction.withConversation(turn.conversationId, async () => {
      const { conversationId, text } = turn;
      const earlier = histories[conversationId] ?? [{ role: 'user', content: 'Hello.' }];
      const items = [...earlier, { role: 'user', content: text }];
      const messages = await compaction.traceCompaction({ conversationId, items, effect: 'write' }, async () => {
        if (world.choose('asks a summariser', [true, false, false])) world.see('summarised', await ask(earlier, turn));
        return [{ role: 'user', content: world.label('summary') }, items.at(-1)];
      });
      histories[conversationId] = messages;
      const reply = await ask(messages, turn);
      if (reply) messages.push(reply.choices[0].message);
      return reply;
    });
};
