import { join } from 'node:path';
import { trace } from '@opentelemetry/api';
import { JsonLogsSerializer, JsonTraceSerializer } from '@opentelemetry/otlp-transformer';
import OpenAI from 'openai';
import { expect, onTestFinished, test } from 'vitest';
import { startModelServer } from '../support/model-server.js';
import { exported, instrument, short } from '../support/telemetry.js';
import { runCli, scratchFolder } from './run-cli.js';

const FARES = Array.from({ length: 60 }, (_, row) => `Fare ${row * 37} covers zone ${row} until day ${row * 3}.`).join(
  '\n',
);

/** An agent that fetches a lost result again, then one whose compaction is thrown away, then a request that is too long. */
async function runTroubledApp(): Promise<void> {
  const server = await startModelServer(({ body }) => {
    const { content } = body.messages.at(-1);
    if (content === 'Everything, please.')
      return {
        status: 400,
        message: "This model's maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens.",
      };
    return /fares/.test(content) ? { tool: 'get_fares' } : 'Noted.';
  });
  onTestFinished(() => server.close());
  const { compaction } = instrument();
  const client = new OpenAI({ apiKey: 'test', baseURL: `${server.url}/v1`, maxRetries: 0 });
  const ask = async (messages: OpenAI.ChatCompletionMessageParam[], content: string): Promise<void> => {
    messages.push({ role: 'user', content });
    for (let isDone = false; !isDone; ) {
      const { message } = (await client.chat.completions.create({ model: 'gpt-5', messages })).choices[0];
      messages.push(message);
      for (const { id } of message.tool_calls ?? []) messages.push({ role: 'tool', tool_call_id: id, content: FARES });
      isDone = !message.tool_calls;
    }
  };
  for (const conversation of ['forgetful', 'wasteful']) {
    await compaction.withConversation(conversation, async () => {
      const history = [];
      await ask(history, `What are the fares? I am ${conversation}.`);
      await ask(history, 'Thank you.');
      const kept = compaction.traceCompaction({ items: history, effect: 'write' }, () => history.slice(-2));
      if (conversation === 'forgetful') await ask(kept, 'Which fares were those?');
      else await ask(history, 'Goodbye.');
    });
  }
  await ask([], 'Everything, please.').catch(() => {});
}

const eventSpans = () => exported.allSpans().filter(({ name }) => name.startsWith('gen_ai.compaction.'));

test("harm is in the traces where no span of the app's is active", async () => {
  await runTroubledApp();
  expect(eventSpans().map(({ name, attributes }) => [name, short(attributes)])).toEqual([
    ['gen_ai.compaction.miss', exported.events('miss')[0]],
    ['gen_ai.compaction.next_call', expect.objectContaining({ warnings: ['not_applied'] })],
    ['gen_ai.compaction.overflow', exported.events('overflow')[0]],
  ]);
});

test("harm is in the app's own trace where there is one", async () => {
  const { traceId } = await trace.getTracer('app').startActiveSpan('request', async (span) => {
    await runTroubledApp().finally(() => span.end());
    return span.spanContext();
  });
  expect(eventSpans().map((span) => span.spanContext().traceId)).toEqual([traceId, traceId, traceId]);
});

test('report and check count each once, from traces alone or with the logs', async () => {
  await runTroubledApp();
  const folder = scratchFolder({
    'traces.json': JsonTraceSerializer.serializeRequest(exported.allSpans()),
    'logs.json': JsonLogsSerializer.serializeRequest(exported.logRecords()),
  });
  const [traces, logs] = ['traces.json', 'logs.json'].map((name) => join(folder, name));

  for (const files of [[traces], [traces, logs], [logs, traces]]) {
    const { findings } = JSON.parse((await runCli(['report', '--json', ...files])).stdout);
    expect(findings.map(({ name, count }) => [name, count])).toEqual([
      ['not_applied', 1],
      ['overflow', 1],
      ['repeated_tool_call', 1],
    ]);
  }
  const { stdout } = await runCli(['check', traces, logs]);
  expect(stdout).toContain(`Checked ${exported.logRecords().length} events.`);
  expect(stdout).toContain('Passed.');
});
