import { type Fields, fieldsOf, listOf, readUsage, stringOf, type TokenUsage } from '../../src/observer/index.js';
import { iterationsOf, type SummaryUsage, summaryUsagesIn } from '../shared/anthropic-edits.js';
import { isCompaction } from './read-request.js';

/** A message, or as much of it as a stream has told. */
export interface Reply {
  readonly id: string | undefined;
  readonly model: string | undefined;
  readonly blocks: readonly Fields[];
  /** Absent until the message has ended, and so are `usage` and `appliedEdits`. */
  readonly stopReason: string | undefined;
  readonly usage: Fields;
  readonly appliedEdits: readonly Fields[];
}

export const readReply = (message: Fields): Reply => ({
  id: stringOf(message.id),
  model: stringOf(message.model),
  blocks: listOf(message.content).map(fieldsOf),
  stopReason: stringOf(message.stop_reason),
  usage: fieldsOf(message.usage),
  appliedEdits: listOf(fieldsOf(message.context_management).applied_edits).map(fieldsOf),
});

/** The usage, if the model read the request once and nothing else: a server's tool loop adds up several readings. */
export function singleReading({ usage, blocks }: Reply): TokenUsage | undefined {
  const isSeveral =
    iterationsOf(usage).length > 1 ||
    blocks.some((block) => isCompaction(block) || String(block.type).endsWith('_tool_result'));
  return isSeveral ? undefined : readUsage(usage);
}

/** One for each compaction block, in order; none if blocks and iterations cannot be paired. */
export function compactionUsages({ usage, blocks }: Reply): SummaryUsage[] {
  const usages = summaryUsagesIn(usage);
  return usages.length === blocks.filter(isCompaction).length ? usages : [];
}

/** After a fallback, two models have had a hand in the reply. */
export const soleModel = ({ model, blocks }: Reply): string | undefined =>
  blocks.some((block) => block.type === 'fallback') ? undefined : model;
