import type { CompactionInstrumentationConfig, CompactionRecord, CompactionStart } from 'otel-compaction';
import type { Stream } from './stream.js';

/** The event stream of each conversation, by its id. */
export type Streams = Map<string, Stream>;

/** Options for `CompactionInstrumentation` that tell each page of its own conversation's compactions. */
export function noticesTo(streams: Streams): CompactionInstrumentationConfig {
  // Never send the record itself: it holds the summary.
  const notify = ({ id, conversationId }: CompactionStart, text: string): void => {
    if (conversationId) streams.get(conversationId)?.send('compaction', { id, text });
  };
  return {
    onCompactionStart: (start) => notify(start, 'Compacting…'),
    onCompaction: (record) => notify(record, noticeOf(record)),
  };
}

export function noticeOf({ outcome, tokensBefore, tokensAfter, itemsBefore, itemsAfter }: CompactionRecord): string {
  if (outcome === 'failed') return 'Compaction failed';
  if (outcome === 'skipped') return 'Compaction skipped';
  const sizes = change(tokensBefore, tokensAfter, 'tokens') ?? change(itemsBefore, itemsAfter, 'items');
  return sizes ? `Context compacted: ${sizes}` : 'Context compacted';
}

function change(before: number | undefined, after: number | undefined, unit: string): string | undefined {
  if (before === undefined || after === undefined) return undefined;
  return `${before.toLocaleString('en-US')} → ${after.toLocaleString('en-US')} ${unit}`;
}
