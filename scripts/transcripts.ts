// The real sessions in the reference folder (Claude Code's and pi's), part by part.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { stepsIn } from '../src/cli/import/read.js';
import { Progress } from '../src/cli/otlp/progress.js';
import { type Item, summaryText } from '../src/model/item.js';

/** `place` counts the items of its transcript. */
export type TranscriptEvent = { readonly place: number; readonly text: string } & (
  | { readonly kind: 'user' | 'assistant' | 'call' }
  | { readonly kind: 'result'; readonly call: string; readonly isError: boolean }
  | { readonly kind: 'compaction'; readonly keptFrom: number }
);

async function eventsOf(path: string): Promise<TranscriptEvent[]> {
  const events: TranscriptEvent[] = [];
  const places = new Map<Item, number>();
  const calls = new Map<string | undefined, string>();
  function add(item: Item): void {
    const place = places.size;
    places.set(item, place);
    for (const { kind, text, id, toolName } of item.parts) {
      if (kind === 'text') events.push({ kind: item.role === 'user' ? 'user' : 'assistant', place, text });
      if (kind === 'tool_call') {
        events.push({ kind: 'call', place, text });
        calls.set(id, `${toolName} ${text}`);
      }
      if (kind !== 'tool_result') continue;
      const isError = /"is_?error":true/i.test(JSON.stringify(item.source));
      events.push({ kind: 'result', place, text, isError, call: calls.get(id) ?? '' });
    }
  }
  for await (const step of stepsIn(path, new Progress(0), { lines: 0 })) {
    for (const item of (step.type === 'call' ? step.context : step.before)?.items ?? [])
      if (!places.has(item)) add(item);
    if (step.type !== 'compaction' || !step.facts.summary) continue;
    const kept = step.after?.items.flatMap((item) => places.get(item) ?? []) ?? [];
    const place = places.size;
    events.push({ kind: 'compaction', place, text: summaryText(step.facts.summary), keptFrom: kept[0] ?? place });
  }
  return events;
}

export function realTranscripts(): Promise<[name: string, events: TranscriptEvent[]][]> {
  const reference = process.env.OTEL_COMPACTION_REFERENCE;
  if (!reference) throw new Error('Set OTEL_COMPACTION_REFERENCE to the folder of reference data.');
  const folder = join(reference, 'transcripts');
  return Promise.all(readdirSync(folder).map(async (name) => [name, await eventsOf(join(folder, name))]));
}
