import {
  type Fields,
  fieldsOf,
  type History,
  historyOf,
  type Item,
  listOf,
  type Origin,
  readItem,
  stringOf,
} from '../../src/observer/index.js';

export const isCompaction = (block: unknown): boolean => fieldsOf(block).type === 'compaction';

/** A compaction block without content is one that failed, and the server ignores it. */
export const isSummary = (block: unknown): boolean => isCompaction(block) && Boolean(fieldsOf(block).content);

/** A reply's blocks as the message in which they are sent back. */
export const assistantTurn = (content: readonly unknown[]): Fields => ({ role: 'assistant', content });

export const summaryItem = (block: unknown): Item => readItem(assistantTurn([block])) as Item;

export function originOf(body: Fields, options: Fields): Origin {
  const id = stringOf(fieldsOf(options.openTelemetry).conversationId);
  return {
    framework: 'anthropic',
    conversation: id ? { id } : undefined,
    follows: stringOf(fieldsOf(body.thread).previous_message_id),
  };
}

export interface Context {
  /** Unknown where the server holds its beginning. */
  readonly history?: History | undefined;
  readonly summary?: Item | undefined;
}

/** What the model reads: all from the last summary on. Until an item is asked for, only blocks' types are looked at. */
export function contextOf(messages: readonly unknown[], { follows }: Origin): Context {
  const blocksOf = (message: unknown): readonly unknown[] => listOf(fieldsOf(message).content);
  const start = messages.findLastIndex((message) => blocksOf(message).some(isSummary));
  const all = historyOf(messages);
  if (start < 0) return follows === undefined ? { history: all } : {};

  const blocks = blocksOf(messages[start]);
  const kept = blocks.slice(blocks.findLastIndex(isSummary));
  const head = historyOf([{ role: fieldsOf(messages[start]).role, content: kept }]);
  return {
    history: { length: all.length - start, at: (index) => (index === 0 ? head.at(0) : all.at(start + index)) },
    summary: summaryItem(kept[0]),
  };
}
