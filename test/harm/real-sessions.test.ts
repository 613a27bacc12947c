import { expect, test } from 'vitest';
import { realTranscripts, type TranscriptEvent } from '../../scripts/transcripts.js';
import { assistant, call, result, user } from '../core/messages.js';
import { instrument } from '../support/telemetry.js';

/** The events do not pair calls with results, so each result is given its own call. */
function itemsOf(event: TranscriptEvent, index: number): object[] {
  if (event.kind === 'call') return [];
  if (event.kind !== 'result') return [event.kind === 'assistant' ? assistant(event.text) : user(event.text)];
  const [, name, args] = /^(\S*) ?(.*)$/s.exec(event.call);
  return [call(`call_${index}`, name, JSON.parse(args || '{}')), result(`call_${index}`, event.text)];
}

test.skipIf(!process.env.OTEL_COMPACTION_REFERENCE)('the compactions of real sessions raise no warning', () => {
  const { compaction, records } = instrument();
  for (const [conversationId, events] of realTranscripts()) {
    let context: { line: number; item: object }[] = [];
    const items = () => context.map(({ item }) => item);
    for (const [index, event] of events.entries()) {
      const added = itemsOf(event, index).map((item) => ({ line: event.line, item }));
      if (event.kind !== 'compaction') context.push(...added);
      else
        compaction.traceCompaction({ conversationId, items: items(), strategy: 'summarize', effect: 'write' }, () => {
          context = [...added, ...context.filter(({ line }) => line >= event.keptFrom)];
          return items();
        });
    }
  }

  expect(records.map(({ warnings }) => warnings)).toEqual(Array(4).fill([]));
  for (const { identifiersLost, identifiersRemoved } of records)
    expect(identifiersLost).toBeLessThan(identifiersRemoved);
});
