// Reads the real sessions in the reference folder (Claude Code's and pi's) as one kind of event.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export type TranscriptEvent = { readonly line: number; readonly text: string } & (
  | { readonly kind: 'user' | 'assistant' | 'call' }
  | { readonly kind: 'result'; readonly call: string; readonly isError: boolean }
  | { readonly kind: 'compaction'; readonly keptFrom: number }
);

interface Block {
  type: string;
  text?: string;
  id?: string;
  name?: string;
  input?: unknown;
  arguments?: unknown;
  tool_use_id?: string;
  is_error?: boolean;
  content?: string | Block[];
}

interface Entry {
  summary?: string;
  firstKeptEntryIndex?: number;
  isCompactSummary?: boolean;
  message?: { role: string; content?: string | Block[]; toolCallId?: string; isError?: boolean };
}

const blocksOf = (content: string | Block[] = []): Block[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : content;
const textOf = (content?: string | Block[]): string =>
  blocksOf(content)
    .map((block) => block.text ?? '')
    .join('\n');

function eventsOf(entries: readonly Entry[]): TranscriptEvent[] {
  const calls = new Map<string | undefined, string>();
  return entries.flatMap(
    ({ message, summary = '', firstKeptEntryIndex, isCompactSummary }, line): TranscriptEvent[] => {
      const result = (id: string | undefined, text: string, isError = false): TranscriptEvent[] => [
        { kind: 'result', line, text, isError, call: calls.get(id) ?? '' },
      ];
      if (firstKeptEntryIndex) return [{ kind: 'compaction', line, text: summary, keptFrom: firstKeptEntryIndex }];
      if (!message) return [];
      if (isCompactSummary) return [{ kind: 'compaction', line, text: textOf(message.content), keptFrom: line }];
      if (message.role === 'toolResult') return result(message.toolCallId, textOf(message.content), message.isError);
      return blocksOf(message.content).flatMap((block): TranscriptEvent[] => {
        if (block.type === 'tool_result') return result(block.tool_use_id, textOf(block.content), block.is_error);
        if (block.text) return [{ kind: message.role === 'user' ? 'user' : 'assistant', line, text: block.text }];
        if (!block.name) return [];
        const text = JSON.stringify(block.input ?? block.arguments);
        calls.set(block.id, `${block.name} ${text}`);
        return [{ kind: 'call', line, text }];
      });
    },
  );
}

export function realTranscripts(): [name: string, events: TranscriptEvent[]][] {
  const reference = process.env.OTEL_COMPACTION_REFERENCE;
  if (!reference) throw new Error('Set OTEL_COMPACTION_REFERENCE to the folder of reference data.');
  const folder = join(reference, 'transcripts');
  return readdirSync(folder).map((name) => {
    const lines = readFileSync(join(folder, name), 'utf8').trim().split('\n');
    return [name, eventsOf(lines.map((line) => JSON.parse(line)))];
  });
}
