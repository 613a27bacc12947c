import type { PriceFlags } from '../../../src/cli/cost/prices.js';
import type { Signal } from '../../../src/cli/otlp/signals.js';
import { buildReport } from '../../../src/cli/report/build.js';
import { Collector } from '../../../src/cli/report/collector.js';

export const T0 = Date.UTC(2026, 0, 1);
let serial = 0;

const located = (name: string, attributes: object) => ({
  name,
  attributes: { ...attributes },
  resource: {},
  source: 'a.jsonl:1',
  traceId: 'trace',
});

/** `tokens_before` stands for `gen_ai.compaction.tokens_before`, and `conversation` for the conversation's id. */
export const named = ({ conversation, ...own }: Record<string, unknown>) => ({
  'gen_ai.conversation.id': conversation,
  ...Object.fromEntries(Object.entries(own).map(([key, value]) => [`gen_ai.compaction.${key}`, value])),
});

export const span = (name: string, attributes: object, more = {}): Signal => ({
  kind: 'span',
  ...located(name, attributes),
  spanId: `span-${++serial}`,
  parentSpanId: undefined,
  start: T0 + serial * 1000,
  end: T0 + serial * 1000 + 5,
  spanKind: 1,
  isError: false,
  ...more,
});

export const compaction = (own: Record<string, unknown>, more = {}) =>
  span(
    'compact_context',
    {
      'gen_ai.operation.name': 'compact_context',
      ...named({ conversation: 'trip', outcome: 'applied', strategy: 'summarize', ...own }),
    },
    more,
  );

export const event = (name: string, attributes: object, more = {}): Signal => ({
  kind: 'event',
  ...located(name, attributes),
  spanId: undefined,
  time: T0 + ++serial * 1000,
  ...more,
});

export const declined = (conversation = 'trip', more = {}) =>
  event('otel_compaction.declined', named({ conversation }), more);

export const calls = (count: number, id: string | undefined, { model = 'gpt-5', cacheRead = 0, input = 12_000 } = {}) =>
  Array.from({ length: count }, () =>
    event('otel_compaction.model_call', {
      ...named({ conversation: 'trip', id }),
      'gen_ai.conversation.compacted': id && true,
      'gen_ai.response.model': model,
      'gen_ai.usage.input_tokens': input,
      'gen_ai.usage.cache_read.input_tokens': cacheRead,
    }),
  );

export const point = (counter: string, own: Record<string, unknown>, value: number, more = {}): Signal => ({
  kind: 'point',
  ...located(`gen_ai.compaction.${counter}`, named(own)),
  unit: undefined,
  instrument: 'sum',
  isCumulative: true,
  start: T0,
  time: T0 + ++serial * 1000,
  value,
  ...more,
});

export function reportOf(signals: Signal[], prices: PriceFlags = {}) {
  const collector = new Collector();
  for (const signal of signals) collector.add(signal);
  return buildReport(collector, { files: 1, spans: signals.length, skippedLines: 0 }, prices).report;
}

export const compactionsOf = (signals: Signal[], prices?: PriceFlags) =>
  reportOf(signals, prices).conversations.flatMap(({ compactions }) => compactions);
