// Compares what an app's spans say with what its model received.
import { expect, onTestFinished } from 'vitest';
import { record, recording } from '../cli/record-support.js';
import { lossBetween, type Message } from '../inference/app.js';
import type { ScratchApp } from '../package/scratch-app.js';
import { type Received, startModelServer } from '../support/model-server.js';

interface Exchange {
  received: Received;
  reply: Message;
}

const asksForSummary = ({ instructions, entries }: Received) =>
  /^You are a conversation summarizer/.test(instructions) || /summar|extract/i.test(entries.at(-1).text);

/** A model that answers, calls `look_up` or summarises, as it is asked. `env` points an app at it and nowhere else. */
export async function startModel({ http2 = false } = {}) {
  const exchanges: (Exchange & { isSummary: boolean })[] = [];
  const server = await startModelServer(
    (received) => {
      const { number, entries } = received;
      const isSummary = asksForSummary(received);
      if (!isSummary && entries.at(-1).text.startsWith('Look up')) {
        const call = { tool: 'look_up', id: `call_${number}`, args: { query: `trains ${number}` } };
        exchanges.push({
          received,
          isSummary,
          reply: { kind: 'tool_call', id: call.id, text: JSON.stringify(call.args) },
        });
        return call;
      }
      const summary = `After ${number} calls, the user knows the views from the first stops of the tour.`;
      const text = isSummary ? summary : `There is a fine view from bridge number ${number}.`;
      exchanges.push({ received, isSummary, reply: { kind: 'assistant', text } });
      return text;
    },
    { http2 },
  );
  onTestFinished(server.close);
  const env = {
    MODEL_URL: server.url,
    OPENAI_BASE_URL: `${server.url}/v1`,
    OPENAI_API_KEY: 'scripted',
    OTEL_INSTRUMENTATION_GENAI_CAPTURE_CONTENT: 'SPAN_ONLY',
    AWS_EC2_METADATA_DISABLED: 'true',
    LANGSMITH_TRACING: 'false',
    MASTRA_OFFLINE: '1',
    MASTRA_TELEMETRY_DISABLED: '1',
    NEXT_TELEMETRY_DISABLED: '1',
  };
  return { env, exchanges };
}

type Model = Awaited<ReturnType<typeof startModel>>;

/** Each loss between one of the agent's own calls and the next, with the summariser that ran between them. */
function lossesOf({ exchanges }: Model) {
  const losses = [];
  const summariesIn = ({ instructions }: Received) =>
    exchanges.filter(({ isSummary, reply }) => isSummary && instructions.includes(reply.text));
  let last: Exchange | undefined;
  let summarizer: Exchange | undefined;
  for (const exchange of exchanges) {
    if (exchange.isSummary) {
      summarizer = exchange;
      continue;
    }
    const loss = last && lossBetween(last, exchange.received);
    if (loss) {
      // A summary that is kept in the instructions counts as an item.
      const [before, after] = [summariesIn(last.received), summariesIn(exchange.received)];
      const replaced = before.filter((summary) => !after.includes(summary)).length;
      losses.push({
        itemsRemoved: loss.itemsRemoved + replaced,
        itemsModified: loss.itemsModified,
        itemsAfter: loss.itemsAfter + Math.min(after.length, 1),
        removed: { ...loss.removed, user_message: (loss.removed.user_message ?? 0) + replaced },
        summarizer,
      });
      summarizer = undefined;
    }
    last = exchange;
  }
  return losses;
}

/** A span's own attributes, without their common prefix. */
export const factsOf = ({ attributes }) =>
  Object.fromEntries(
    Object.entries<never>(attributes).map(([name, value]) => [name.replace('gen_ai.compaction.', ''), value]),
  );

function summaryIn(facts) {
  const messages = facts['gen_ai.output.messages'];
  return (typeof messages === 'string' ? JSON.parse(messages) : messages)?.[0].parts[0].content;
}

/** A Chat Completions stream tells its usage only if it is asked to. */
function costOf(call: Received | undefined) {
  const isUntold = call?.api === 'chat' && call.isStreamed && !call.body.stream_options?.include_usage;
  const usage = isUntold ? undefined : call?.usage;
  return [usage?.inputTokens, usage?.outputTokens];
}

/** One span for each loss and no other, each chained to the one before. Gives the losses. */
export function expectSpansOfLosses(spans, model: Model, { isAnnounced = false } = {}) {
  const losses = lossesOf(model);
  const all = spans.map(factsOf);
  const told = all.map((facts) => ({
    inferred: facts.inferred,
    previousId: facts.previous_id,
    // For a transient compaction that is announced, `items_removed` also counts what was left out before.
    removed: facts.items_newly_removed ?? facts.items_removed,
    modified: facts.items_modified ?? 0,
    after: facts.items_after,
    byType: isAnnounced
      ? undefined
      : {
          // To the model, an earlier summary is one more message of the user's.
          user_message: facts['removed.user_message'] + facts['removed.summary'],
          assistant_message: facts['removed.assistant_message'],
          tool_call: facts['removed.tool_call'],
          tool_result: facts['removed.tool_result'],
        },
    summary: summaryIn(facts) ?? undefined,
    summarizer: facts.summarizer_model,
    cost: [facts.summarizer_input_tokens, facts.summarizer_output_tokens],
  }));
  // Shown beside a failure.
  const requests = model.exchanges.map(
    ({ received: { number, model, entries } }) =>
      `${number} ${model}: ${entries.map(({ text }) => text.slice(0, 44).replace(/\s+/g, ' ')).join(' | ')}`,
  );
  expect(told, `The requests were:\n${requests.join('\n')}\n`).toEqual(
    losses.map(({ itemsRemoved, itemsModified, itemsAfter, removed, summarizer }, index) => ({
      inferred: isAnnounced ? undefined : true,
      previousId: all[index - 1]?.id,
      removed: itemsRemoved,
      modified: itemsModified,
      after: itemsAfter,
      byType: isAnnounced ? undefined : { assistant_message: 0, tool_call: 0, tool_result: 0, ...removed },
      summary: summarizer && expect.stringContaining(summarizer.reply.text),
      summarizer: summarizer?.received.model,
      cost: costOf(summarizer?.received),
    })),
  );
  expect(losses.length, 'losses, of which a chain needs two').toBeGreaterThan(1);
  return losses;
}

/** Runs an app under `record`, and expects a span for each of its losses. */
export async function expectRecorded(app: ScratchApp, command: string[], { http2 = false, isAnnounced = false } = {}) {
  const model = await startModel({ http2 });
  const { code, stdout, stderr } = await record(app, ['--', ...command], model.env);
  expect(code, stdout + stderr).toBe(0);
  const losses = expectSpansOfLosses((await recording(app)).spans, model, { isAnnounced });
  const counts = `\\d+ model calls, ${losses.length} compactions`;
  expect(stderr, 'its last line, and no warning').toMatch(new RegExp(`^otel-compaction: Recorded ${counts}.*\n$`));
  return losses;
}
