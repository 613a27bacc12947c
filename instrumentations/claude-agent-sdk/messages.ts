// What one message says by itself, with no transcript.

import type { CallStep, Compaction, CompactionStep, Step } from '../../src/observer/index.js';
import { CLAUDE_TRIGGERS, readClaudeCodeRow, readUsage } from '../../src/observer/index.js';
import type { Message } from './sdk.js';

/** How an automatic compaction and `/compact` each say that there is too little to summarise. */
const TOO_LITTLE = /^(too_few_groups|Not enough messages)/;
const SUMMARIZER_FAULT = /API Error|empty response|Failed to generate conversation summary/;

/** The app may read a message long after it was written. */
export const timeOf = ({ written_at: time = '' }: Message): number => Date.parse(time) || Date.now();

/** When it was written, if it says so. No later message's rows are older. */
export const statedTimeOf = ({ written_at, timestamp }: Message): number => Date.parse(written_at ?? timestamp ?? '');

export const idsOf = ({ type, uuid, session_id }: Message) => ({ type, uuid, session_id });

const stepOf = (message: Message) =>
  ({ framework: 'claude_agent_sdk', conversationId: message.session_id, time: timeOf(message) }) as const;

export function callOf(message: Message): CallStep {
  const { id = '', model, usage } = message.message ?? {};
  return {
    type: 'call',
    ...stepOf(message),
    keys: [message.uuid, id],
    replyId: id,
    model,
    // The count of the output is that of the reply's first event.
    usage: { ...readUsage(usage), outputTokens: undefined },
    context: undefined,
    output: undefined,
  };
}

export function compactionOf(boundary: Message): CompactionStep {
  const { trigger, pre_tokens: tokensBefore, duration_ms: durationMs } = boundary.compact_metadata ?? {};
  return {
    type: 'compaction',
    ...stepOf(boundary),
    keys: [boundary.uuid],
    rowId: boundary.uuid,
    facts: { trigger: CLAUDE_TRIGGERS.get(trigger), strategy: 'summarize' },
    tokensBefore,
    durationMs,
    before: undefined,
    after: undefined,
  };
}

/** The message after a boundary is the summary as the model gets it. The one that hooks are given has more. */
export function withSummary(step: Step, message: Message): Step {
  const summary = readClaudeCodeRow({ ...message, isCompactSummary: true });
  return step.type === 'compaction' ? { ...step, facts: { ...step.facts, summary } } : step;
}

/** The program gives its reasons as text alone, and the SDK's errors have minified names. */
export function endAsFailed(compaction: Compaction, reason: string): void {
  if (TOO_LITTLE.test(reason)) compaction.skip('too_few_groups');
  else if (reason.startsWith('skipped')) compaction.skip();
  else if (reason.includes('aborted')) compaction.fail(new DOMException('', 'AbortError'));
  else {
    compaction.learn({ summarizerFailed: SUMMARIZER_FAULT.test(reason) || undefined });
    compaction.fail(undefined);
  }
}
