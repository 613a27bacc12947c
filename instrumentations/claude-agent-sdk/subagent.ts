// The messages tell nothing of a sub-agent's compactions and only some of its calls, so its own transcript is read.

import type { Step } from '../../src/observer/index.js';
import type { Task } from './backlog.js';
import type { QueryReport } from './report.js';
import type { Message } from './sdk.js';

export type Subagent = ReturnType<typeof subagentOf>;

export const subagentOf = (start: Message, startTime: number) => ({
  sessionId: start.session_id,
  agentId: String(start.task_id),
  agentName: start.subagent_type,
  startTime,
});

export function subagentTask(report: QueryReport, subagent: Subagent, lastRowId: string | undefined): Task {
  const { sessionId, agentId, agentName, startTime } = subagent;
  return {
    sessionId,
    agentId,
    // One that is resumed has its earlier runs in the same file.
    isWanted: ({ time = 0 }) => time >= startTime,
    isLast: (row) => row.uuid === lastRowId,
    report: (steps) =>
      report.steps(
        steps.map((step, index) => [
          step,
          { agentName, isSubagent: true, tokensAfter: sizeAfter(step, steps[index + 1]) },
        ]),
      ),
  };
}

const sizeAfter = (step: Step, next: Step | undefined): number | undefined =>
  step.type === 'compaction' && next?.type === 'call' ? next.usage?.inputTokens || undefined : undefined;
