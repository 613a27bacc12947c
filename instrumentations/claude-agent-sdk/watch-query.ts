import { at, type Compaction, type Step } from '../../src/observer/index.js';
import type { Backlog } from './backlog.js';
import { callOf, compactionOf, endAsFailed, idsOf, statedTimeOf, timeOf, withSummary } from './messages.js';
import type { Known, QueryReport, Started } from './report.js';
import type { Runtime } from './runtime.js';
import type { Message } from './sdk.js';
import { type Subagent, subagentOf, subagentTask } from './subagent.js';

/** A step as the messages show it. The transcript's own, which has the items, is reported in its place. */
interface Announced {
  step: Step;
  known: Known;
  /** Only the transcript can tell whether it is a model call of its own. */
  readonly isDoubtful?: boolean;
}

/** Follows one query's messages. */
export class QueryWatcher {
  readonly #backlog: Backlog;
  readonly #report: QueryReport;
  readonly #onExit: Runtime['onExit'];
  readonly #subagents = new Map<string | undefined, Subagent>();
  #announced: Announced[] = [];
  /** The last message that these came from. */
  #last: Pick<Message, 'type' | 'uuid' | 'session_id'> | undefined;
  #started: Started | undefined;
  /** Set during a turn. */
  #forgetExit: (() => void) | undefined;
  #hasEnded = false;
  /** What the messages announce from now on is no older. The time at which the app reads them may be much later. */
  #notBefore = Date.now();
  #startedNotBefore = 0;
  #lastBoundary: string | undefined;

  constructor(backlog: Backlog, report: QueryReport, onExit: Runtime['onExit']) {
    this.#backlog = backlog;
    this.#report = report;
    this.#onExit = onExit;
  }

  read(message: Message): void {
    if (this.#hasEnded || message.parent_tool_use_id) return;
    this.#notBefore = Math.max(this.#notBefore, statedTimeOf(message) || 0);
    const latest = this.#announced.at(-1);
    const applied = latest?.step.type === 'compaction' ? latest : undefined;
    switch (message.type === 'system' ? message.subtype : message.type) {
      case 'status':
        if (message.status === 'compacting' || message.compact_result === 'failed') this.#start(message);
        if (message.compact_result === 'failed')
          this.#endStarted(timeOf(message), (compaction) => endAsFailed(compaction, message.compact_error ?? ''));
        break;
      case 'compact_boundary':
        this.#announce(message, { step: compactionOf(message), known: { started: this.#started } });
        this.#started = undefined;
        this.#lastBoundary = message.uuid;
        break;
      case 'user':
        if (!applied || !message.isSynthetic || this.#last?.type === 'user') break;
        applied.step = withSummary(applied.step, message);
        this.#last = idsOf(message);
        break;
      case 'assistant': {
        const step = callOf(message);
        if (applied) {
          // The boundary's own `post_tokens` leaves out the system prompt and the tools, which `pre_tokens` has.
          applied.known = { ...applied.known, tokensAfter: step.usage?.inputTokens || undefined };
          this.#catchUp();
        }
        // A reply comes as a message for each block, and the program writes some replies itself.
        const isDoubtful =
          step.model === '<synthetic>' || (latest?.step.type === 'call' && latest.step.replyId === step.replyId);
        this.#announce(message, { step, known: {}, isDoubtful });
        break;
      }
      case 'task_started':
        if (message.task_type === 'local_agent')
          this.#subagents.set(message.task_id, subagentOf(message, this.#notBefore));
        break;
      case 'task_notification':
        this.#endSubagent(message.task_id, message.report_message_uuids?.at(-1));
        break;
      case 'result':
        // No span stays open, whatever a later version leaves unsaid.
        this.#endStarted(timeOf(message), (compaction) => compaction.skip());
        this.#endTurn();
    }
  }

  /** The messages have ended, which they do only when the program has. */
  stopped(reason?: string): void {
    this.#backlog.stopWaiting();
    this.closed(reason);
  }

  closed(reason = 'aborted'): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    this.#endTurn();
    for (const id of this.#subagents.keys()) this.#endSubagent(id);
    if (this.#started) this.#endUnfinished(this.#started, reason);
    this.#started = undefined;
    this.#backlog.add({ sessionId: '', report: () => this.#report.ended() });
  }

  /** The program may have finished it all the same. */
  #endUnfinished(started: Started, reason: string): void {
    const [time, since, earlier] = [Date.now(), this.#startedNotBefore, this.#lastBoundary];
    this.#backlog.add({
      sessionId: started.sessionId,
      isWanted: (step) => step.type === 'compaction' && step.rowId !== earlier && (step.time ?? 0) >= since,
      isLast: (row) =>
        row.isCompactSummary === true && row.parentUuid !== earlier && Date.parse(String(row.timestamp)) >= since,
      report: ([step]) =>
        step ? this.#report.steps([[step, { started }]]) : at(time, () => endAsFailed(started.compaction, reason)),
    });
  }

  #beginTurn(): void {
    this.#forgetExit ??= this.#onExit(() => this.closed());
  }

  #endTurn(): void {
    this.#forgetExit?.();
    this.#forgetExit = undefined;
    this.#catchUp();
  }

  #start(message: Message): void {
    this.#beginTurn();
    if (!this.#started) this.#startedNotBefore = this.#notBefore;
    this.#started ??= this.#backlog.inContext(() => this.#report.start(message.session_id, timeOf(message)));
  }

  #endStarted(time: number, end: (compaction: Compaction) => void): void {
    const started = this.#started;
    if (!started) return;
    this.#started = undefined;
    this.#catchUp();
    this.#backlog.add({ sessionId: started.sessionId, report: () => at(time, () => end(started.compaction)) });
  }

  #endSubagent(id: string | undefined, lastRowId?: string): void {
    const subagent = this.#subagents.get(id);
    this.#subagents.delete(id);
    if (subagent) this.#backlog.add(subagentTask(this.#report, subagent, lastRowId));
  }

  #announce(message: Message, announced: Announced): void {
    this.#beginTurn();
    this.#announced.push(announced);
    this.#last = idsOf(message);
  }

  /** Reports what has been announced. The transcript's other steps are those of earlier queries. */
  #catchUp(): void {
    const [announced, last] = [this.#announced, this.#last];
    [this.#announced, this.#last] = [[], undefined];
    if (!last) return;
    const keys = new Set(announced.flatMap(({ step }) => step.keys));
    let isPast = false;
    this.#backlog.add({
      sessionId: last.session_id,
      isWanted: (step) => keys.has(step.keys[0]),
      isLast(row) {
        isPast ||= row.uuid === last.uuid;
        // An app may leave between a boundary and its summary.
        return isPast && (last.type !== 'system' || row.type === 'user');
      },
      report: (steps) => this.#report.steps(completed(announced, steps)),
    });
  }
}

function completed(announced: readonly Announced[], steps: readonly Step[]): [Step, Known][] {
  const byKey = new Map(steps.map((step) => [step.keys[0], step]));
  return announced.flatMap(({ step, known, isDoubtful }): [Step, Known][] => {
    const whole = step.keys.map((key) => byKey.get(key)).find(Boolean);
    if (whole) byKey.delete(whole.keys[0]);
    return whole || !isDoubtful ? [[whole ?? step, known]] : [];
  });
}
