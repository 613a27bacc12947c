// Follows the chain of a transcript of Claude Code or the Claude Agent SDK, which is a tree of rows by `parentUuid`.

import { type Fields, fieldsOf, listOf, numberOf, stringOf } from '../../base/values.js';
import { holds, type Item, wholeText } from '../../model/item.js';
import { readContent } from '../read-content.js';
import { readEnding } from '../read-ending.js';
import { readUsage } from '../read-usage.js';
import { attachedTextOf } from './claude-code-attachments.js';
import { InstructionRows } from './claude-code-instructions.js';
import {
  isAside,
  isAttached,
  isBoundary,
  isClaudeCodeRow,
  isClearing,
  isRewind,
  joinReply,
  type Preserved,
  preservedBy,
  readClaudeCodeRow,
  withResultsCleared,
} from './claude-code-rows.js';
import { Context, type Entry, sizeOf } from './context.js';
import { RecentRows } from './recent-rows.js';
import {
  type CallStep,
  type CompactionStep,
  type Instructions,
  type Step,
  subagentId,
  type TranscriptFormat,
  type TranscriptReader,
  timeOf,
} from './steps.js';

/** Rows that leave one context. The results of parallel calls are siblings in the tree, yet all of them are sent. */
interface Turn {
  /** The sub-agent whose turn it is. */
  readonly agent: string | undefined;
  context: Context | undefined;
  readonly reply?: { readonly id: unknown; readonly entry: Entry };
  /** Its calls that have no result yet. */
  unanswered: number;
}

/** A fork's file begins at the last boundary, and has the rows that were kept after that and not before. */
interface Copy {
  readonly preserved: Preserved;
  /** Its replies were no calls of this session. */
  readonly thread: Thread;
  turn: Turn;
  summary?: Entry;
  isInRange?: boolean;
}

/** The main conversation or a sub-agent's, as far as it has been read. */
interface Thread {
  latest?: Turn;
  /** More rows of its reply may follow. */
  call?: CallStep | undefined;
  /** Its summary is yet to come. */
  boundary?: { readonly row: Fields; readonly before: Context | undefined; readonly copy?: Copy } | undefined;
  /** The rows that follow it may yet put some of its loss back. */
  compaction?: CompactionStep | undefined;
  /** The texts that have been attached since the last boundary, until its compaction is given. */
  attached?: string[] | undefined;
  lastCallKey?: string;
  hasNoCallSinceCompaction?: boolean;
  instructions?: Instructions | undefined;
}

/** Older versions write sub-agents into the session's own file, and never say when one has finished. */
const MAX_THREADS = 32;
/** The model of a reply that the program wrote itself. */
const SYNTHETIC = '<synthetic>';
/** A shorter id is a gateway's or a mock's, and may come again. */
const MIN_UNIQUE_ID = 20;

/** A fork gives its copies new ids. */
const originalIdOf = (row: Fields): string => String(fieldsOf(row.forkedFrom).messageUuid ?? row.uuid);

const countOf = ({ parts }: Item, kind: 'tool_call' | 'tool_result'): number =>
  parts.filter((part) => part.kind === kind).length;

export const CLAUDE_CODE: TranscriptFormat = {
  name: 'Claude Code',
  recognises: isClaudeCodeRow,
  open: () => new ClaudeCodeTranscript(),
  folders: ({ CLAUDE_CONFIG_DIR }, home) => [`${CLAUDE_CONFIG_DIR || `${home}/.claude`}/projects`],
  files: /\.jsonl/,
};

export class ClaudeCodeTranscript implements TranscriptReader {
  readonly #turns = new RecentRows<Turn>();
  readonly #threads = new Map<string | undefined, Thread>();
  readonly #instructionRows = new InstructionRows();
  #sessionId = '';
  #isOfSdk = false;
  /** The last row, if it was one that had been written before. */
  #repeatedId: string | undefined;
  readonly #steps: Step[] = [];

  add(row: Fields): readonly Step[] {
    const id = stringOf(row.uuid);
    if (id === undefined) this.#instructionRows.note(row);
    if (id === undefined || !('parentUuid' in row)) return [];
    const repeatedId = this.#repeatedId;
    this.#repeatedId = this.#turns.get(id) && id;
    if (this.#repeatedId) return [];
    this.#sessionId = stringOf(row.sessionId) ?? this.#sessionId;
    this.#isOfSdk = stringOf(row.entrypoint)?.startsWith('sdk-') ?? this.#isOfSdk;
    const parentId = isRewind(row) ? preservedBy(row).rowIds.at(-1) : (row.parentUuid ?? row.logicalParentUuid);
    const agent =
      row.isSidechain === true ? (stringOf(row.agentId) ?? this.#turns.get(parentId)?.agent ?? id) : undefined;
    const thread = this.#threadOf(agent);
    thread.instructions = this.#instructionRows.after(row, thread.instructions);
    // What is attached before the summary has no context to stand in yet.
    const item = thread.boundary && !thread.boundary.copy && isAttached(row) ? undefined : readClaudeCodeRow(row);
    if (thread.boundary?.copy && this.#addCopy(row, id, item, thread, thread.boundary.copy))
      return this.#steps.splice(0);
    if (isAttached(row)) thread.attached?.push(attachedTextOf(row));
    if (thread.compaction && !isAside(row, item)) this.#giveCompaction(thread);
    let turn = this.#turns.get(parentId) ?? this.#orphansTurn(row, thread, agent);
    // Rows from before a compaction that are only written again do not bring their context back.
    const isStale =
      repeatedId && repeatedId === parentId && turn.context?.compaction !== thread.latest?.context?.compaction;
    if (isStale) turn = thread.latest ?? turn;
    if (isBoundary(row)) turn = this.#beginCompaction(row, thread, turn);
    else if (isClearing(row)) this.#clear(row, thread, turn);
    else if (item) turn = this.#addMessage(row, { item, rowIds: [id] }, thread, turn);
    else if (row.isApiErrorMessage === true) this.#addError(row, thread, turn);
    if (item || isBoundary(row) || isRewind(row) || !thread.latest) thread.latest = turn;
    this.#turns.set(id, turn, item && sizeOf(item));
    return this.#steps.splice(0);
  }

  /** A boundary whose summary has not been written yet is left for a later reading. */
  end(): readonly Step[] {
    for (const thread of this.#threads.values()) {
      this.#endCall(thread);
      this.#endCopy(thread);
      this.#giveCompaction(thread);
    }
    return this.#steps.splice(0);
  }

  get context(): Context | undefined {
    return this.#threads.get(undefined)?.latest?.context;
  }

  #threadOf(agent: string | undefined): Thread {
    const thread = this.#threads.get(agent) ?? {};
    this.#threads.delete(agent);
    this.#threads.set(agent, thread);
    for (const [idle, other] of this.#threads.size > MAX_THREADS ? this.#threads : []) {
      if (idle === undefined) continue;
      this.#endCall(other);
      this.#giveCompaction(other);
      this.#threads.delete(idle);
      break;
    }
    return thread;
  }

  /** Some rows are never written, so one may name a parent that is not there. It then follows the rows that are. */
  #orphansTurn(row: Fields, { latest }: Thread, agent: string | undefined): Turn {
    if (isBoundary(row)) return latest ?? { agent, context: undefined, unanswered: 0 };
    if (isRewind(row) || (row.parentUuid && this.#turns.hasDropped))
      return { agent, context: undefined, unanswered: 0 };
    return (row.parentUuid ? latest : undefined) ?? { agent, context: Context.of([]), unanswered: 0 };
  }

  #addMessage(row: Fields, entry: Entry, thread: Thread, parent: Turn): Turn {
    const { item } = entry;
    if (thread.boundary && row.isCompactSummary === true) return this.#endCompaction(thread, parent, entry);
    const turn = thread.boundary ? this.#endCompaction(thread, parent, undefined) : parent;
    if (item.role === 'assistant') return this.#addReply(row, entry, thread, turn);
    const context = turn.context?.with(entry);
    const isInTurn = holds(item, 'tool_result') || (turn.unanswered > 0 && (row.isMeta || row.type === 'attachment'));
    if (!isInTurn) return { agent: turn.agent, context, unanswered: 0 };
    return Object.assign(turn, { context, unanswered: turn.unanswered - countOf(item, 'tool_result') });
  }

  #addReply(row: Fields, entry: Entry, thread: Thread, parent: Turn): Turn {
    const message = fieldsOf(row.message);
    // The last row has the final count of the output.
    const told = { usage: readUsage(message.usage), ending: readEnding(message.stop_reason), time: timeOf(row) };
    const { agent, context } = parent;
    const unanswered = countOf(entry.item, 'tool_call');
    const { call, latest } = thread;
    const isUnique = String(message.id).length >= MIN_UNIQUE_ID;
    const begun = [parent, ...(isUnique && latest ? [latest] : [])].find(
      ({ reply }) => reply?.id !== undefined && reply.id === message.id,
    );
    const isAnswered = begun?.reply && begun.unanswered <= 0 && holds(begun.reply.entry.item, 'tool_call');
    if (begun?.reply && (isUnique || !isAnswered)) {
      const whole = begun.reply.entry;
      const isOpen = call?.output === whole.item;
      whole.item = joinReply(whole.item, entry.item);
      whole.rowIds.push(...entry.rowIds);
      begun.unanswered += unanswered;
      if (isOpen) thread.call = { ...call, ...told, usage: told.usage ?? call.usage, output: whole.item };
      return begun;
    }

    this.#endCall(thread);
    this.#giveCompaction(thread);
    const model = stringOf(message.model);
    if (model !== SYNTHETIC) {
      const keys = [isUnique ? String(message.id) : originalIdOf(row)] as const;
      const reply = { replyId: stringOf(message.id), model, output: entry.item, ...told };
      thread.call = { type: 'call', ...this.#originOf(agent), keys, context, ...reply };
      thread.lastCallKey = keys[0];
      thread.hasNoCallSinceCompaction = false;
    }
    return { agent, context: context?.with(entry), reply: { id: message.id, entry }, unanswered };
  }

  #addError(row: Fields, thread: Thread, { agent, context }: Turn): void {
    this.#endCall(thread);
    const parts = readContent(fieldsOf(row.message).content);
    const message = wholeText({ role: 'assistant', parts, source: undefined });
    this.#steps.push({
      type: 'call',
      ...this.#originOf(agent),
      keys: [originalIdOf(row)],
      time: timeOf(row),
      context,
      output: undefined,
      error: { status: numberOf(row.apiErrorStatus) ?? (row.error === 'invalid_request' ? 400 : undefined), message },
    });
  }

  #endCall(thread: Thread): void {
    if (thread.call) this.#steps.push(thread.call);
    thread.call = undefined;
  }

  /** Its own counts are of tool results alone, so they are no sizes of the context. */
  #clear(row: Fields, thread: Thread, turn: Turn): void {
    const { trigger, compactedToolIds } = fieldsOf(row.microcompactMetadata);
    const callIds = new Set(listOf(compactedToolIds));
    const before = turn.context;
    const key = originalIdOf(row);
    const after =
      before &&
      Context.of(
        before.entries.map((entry) => withResultsCleared(entry, callIds)),
        key,
      );
    if (before && after?.startsWith(before)) return;
    this.#endCall(thread);
    this.#giveCompaction(thread);
    const facts = { trigger: TRIGGERS.get(trigger), strategy: 'prune' } as const;
    this.#steps.push({ ...this.#compactionOf(row, thread, turn.agent), keys: [key], before, after, facts });
    // The next row may name this one's parent as its own.
    turn.context = after;
  }

  #compactionOf(
    row: Fields,
    { instructions }: Thread,
    agent: string | undefined,
  ): Omit<CompactionStep, 'keys' | 'before' | 'after' | 'facts'> {
    const where = { rowId: stringOf(row.uuid), folder: stringOf(row.cwd) };
    return { type: 'compaction', ...this.#originOf(agent), time: timeOf(row), ...where, instructions };
  }

  #beginCompaction(row: Fields, thread: Thread, parent: Turn): Turn {
    this.#endCall(thread);
    // A compaction of part of the history names the end of that part as its parent.
    const preserved = preservedBy(row);
    const { rowIds, isPrefix } = preserved;
    const lengthAt = (id: string): number => this.#turns.get(id)?.context?.length ?? 0;
    const isPartial = rowIds.some((id) => isPrefix || lengthAt(id) > (parent.context?.length ?? 0));
    const { context } = isPartial ? (thread.latest ?? parent) : parent;
    const before = context?.length ? context : undefined;
    const turn = { agent: parent.agent, context: Context.of([]), unanswered: 0 };
    const mayBeCopy = !thread.latest?.context?.length && !before && rowIds.length > 0;
    thread.attached = [];
    thread.boundary = mayBeCopy ? { row, before, copy: { preserved, thread: {}, turn } } : { row, before };
    return { ...turn, context: undefined };
  }

  /** Gives `false` for the first row that is neither the summary nor one that was kept. */
  #addCopy(row: Fields, id: string, item: Item | undefined, thread: Thread, copy: Copy): boolean {
    const { rowIds, isRange } = copy.preserved;
    if (item && row.isCompactSummary === true && !copy.summary) copy.summary = { item, rowIds: [id] };
    else if (copy.isInRange || rowIds.includes(id)) {
      const { length } = this.#steps;
      copy.isInRange = isRange && id !== rowIds.at(-1);
      if (item) copy.turn = copy.thread.latest = this.#addMessage(row, { item, rowIds: [id] }, copy.thread, copy.turn);
      this.#steps.length = length;
    } else {
      this.#endCopy(thread);
      return false;
    }
    this.#turns.set(id, { agent: copy.turn.agent, context: undefined, unanswered: 0 }, item && sizeOf(item));
    return true;
  }

  #endCopy(thread: Thread): void {
    const copy = thread.boundary?.copy;
    if (!copy?.summary) return;
    const kept = copy.turn.context?.length ? copy.turn.context.entries : undefined;
    thread.latest = this.#endCompaction(thread, copy.turn, copy.summary, kept);
    this.#turns.set(copy.summary.rowIds[0], thread.latest);
  }

  #endCompaction(thread: Thread, { agent }: Turn, summary: Entry | undefined, copied?: Entry[]): Turn {
    const { row = {}, before } = thread.boundary ?? {};
    thread.boundary = undefined;
    const preserved = preservedBy(row);
    const kept = preserved.rowIds.length === 0 ? [] : before ? this.#keptOf(before, preserved) : copied;
    const added = summary ? [summary] : [];
    const key = originalIdOf(row);
    const after = kept && Context.of(preserved.isPrefix ? [...kept, ...added] : [...added, ...kept], key);
    const turn = { agent, context: after, unanswered: 0 };
    if (after) this.#relink(after, agent);
    // The next row may name the boundary, the summary or the last row that was kept as its parent.
    for (const id of [row.uuid, ...preserved.rowIds.slice(-1)]) this.#turns.set(id, turn);

    const { trigger, preTokens, durationMs } = fieldsOf(row.compactMetadata);
    thread.compaction = {
      ...this.#compactionOf(row, thread, agent),
      keys: thread.lastCallKey ? [key, `${thread.lastCallKey} ${row.timestamp}`] : [key],
      before,
      after,
      facts: { trigger: TRIGGERS.get(trigger), strategy: summary && 'summarize', summary: summary?.item },
      durationMs: numberOf(durationMs),
      // With no call to go by, the program's count leaves out the system prompt and the tools.
      tokensBefore: thread.hasNoCallSinceCompaction ? undefined : numberOf(preTokens),
    };
    thread.hasNoCallSinceCompaction = true;
    return turn;
  }

  #giveCompaction(thread: Thread): void {
    const { compaction, attached = [], latest } = thread;
    if (!compaction) return;
    const settled = compaction.after && latest?.context?.startsWith(compaction.after) ? latest.context : undefined;
    this.#steps.push({ ...compaction, settled, instructions: { ...compaction.instructions, attached } });
    thread.compaction = thread.attached = undefined;
  }

  /** A rewind to a row that was kept does not bring back what was summarised. */
  #relink(after: Context, agent: string | undefined): void {
    const moved = new Map<Turn | undefined, Context>();
    for (const [index, { rowIds }] of after.entries.entries())
      for (const id of rowIds) moved.set(this.#turns.get(id), after.upTo(index + 1));
    for (const [turn, context] of moved) if (turn && turn.agent === agent) turn.context = context;
  }

  #keptOf({ entries }: Context, { rowIds, isRange }: Preserved): Entry[] {
    const named = new Set(rowIds);
    if (!isRange) return entries.filter((entry) => entry.rowIds.some((id) => named.has(id)));
    const placeOf = (id: string): number => entries.findIndex((entry) => entry.rowIds.includes(id));
    // A row that is no message stands after the messages that lead to it.
    const lengthAt = (id: string): number => this.#turns.get(id)?.context?.length ?? entries.length;
    const [head = '', tail = ''] = rowIds;
    return entries.slice(placeOf(head) < 0 ? lengthAt(head) : placeOf(head), placeOf(tail) + 1 || lengthAt(tail));
  }

  /** A sub-agent's conversation is named as its file is. */
  #originOf(agent: string | undefined): Pick<Step, 'framework' | 'conversationId'> {
    const conversationId = agent === undefined ? this.#sessionId : subagentId(this.#sessionId, agent);
    return { framework: this.#isOfSdk ? 'claude_agent_sdk' : 'claude_code', conversationId };
  }
}

/** `auto` is also what it says when the provider has refused a request, which only an error before it tells. */
export const TRIGGERS = new Map<unknown, CompactionStep['facts']['trigger']>([
  ['manual', 'manual'],
  ['auto', 'token_threshold'],
]);
