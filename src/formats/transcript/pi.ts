// Follows a session of the pi agent: a header, then a tree of entries by `parentId`, or in version 1 a plain list.
// It agrees with `buildSessionProjection` in pi's session-manager.

import { type Fields, fieldsOf, listOf, numberOf, stringOf } from '../../base/values.js';
import type { Item } from '../../model/item.js';
import { readContent } from '../read-content.js';
import { readEnding } from '../read-ending.js';
import { readItem } from '../read-item.js';
import { readUsage } from '../read-usage.js';
import { Context, type Entry, sizeOf } from './context.js';
import { RecentRows } from './recent-rows.js';
import {
  type CallStep,
  type CompactionStep,
  type Instructions,
  momentOf,
  type Step,
  type TranscriptFormat,
  type TranscriptReader,
  timeOf,
} from './steps.js';

const isPiHeader = (row: Fields): boolean =>
  row.type === 'session' && typeof row.id === 'string' && 'timestamp' in row && ('cwd' in row || 'version' in row);

export const PI: TranscriptFormat = {
  name: 'pi',
  recognises: isPiHeader,
  open: () => new PiTranscript(),
  folders: ({ PI_CODING_AGENT_SESSION_DIR, PI_CODING_AGENT_DIR }, home) => [
    PI_CODING_AGENT_SESSION_DIR || `${PI_CODING_AGENT_DIR || `${home}/.pi/agent`}/sessions`,
  ],
};

/** The entries on the way to a row that may still be sent, as a list from the newest back. */
interface Path {
  readonly id: string;
  readonly previous: Path | undefined;
}

interface Place {
  readonly context: Context | undefined;
  readonly path: Path | undefined;
  readonly prompt?: Prompt | undefined;
}

/** The system prompt, which pi has stored since 0.86. */
interface Prompt {
  readonly texts: readonly string[];
  readonly sections: Fields;
}

/** A system message adds to the text, and sets sections by name. It removes one with `null`. */
const patched = (prompt: Prompt | undefined, { content, sections }: Fields): Prompt => ({
  texts: [...(prompt?.texts ?? []), ...readContent(content).map(({ text }) => text)],
  sections: { ...prompt?.sections, ...fieldsOf(sections) },
});

const instructionsOf = ({ texts, sections }: Prompt): Instructions => ({
  systemPrompt: [...texts, ...Object.values(sections).flatMap((text) => stringOf(text) ?? [])],
});

const NOWHERE: Place = { context: undefined, path: undefined };

export class PiTranscript implements TranscriptReader {
  #places = new RecentRows<Place>();
  #header: Fields = {};
  #latest = NOWHERE;
  #index = 0;
  /** Edits in a row are one compaction. */
  #edit: CompactionStep | undefined;

  add(row: Fields): readonly Step[] {
    if (isPiHeader(row)) {
      [this.#header, this.#index, this.#places] = [row, 0, new RecentRows()];
      this.#latest = { context: Context.of([]), path: undefined };
      return this.end();
    }
    const id = stringOf(row.id) ?? String(this.#index + 1);
    this.#index++;
    const parent = this.#parentOf(row);
    const item = this.#itemOf(row);
    const steps = row.type === 'context_edit' && parent === this.#latest ? [] : [...this.end()];
    let { context, path, prompt } = parent;
    if (row.systemMessage) prompt = patched(undefined, fieldsOf(row.systemMessage));
    else if (fieldsOf(row.message).role === 'system') prompt = patched(prompt, fieldsOf(row.message));
    const instructions = prompt && row.type !== 'message' ? instructionsOf(prompt) : undefined;
    if (row.type === 'compaction' && item) {
      const kept = keptFrom(parent, String(row.firstKeptEntryId ?? row.firstKeptEntryIndex));
      const step = this.#compactionOf(row, parent.context, kept && [{ item, rowIds: [] }, ...kept.entries], item);
      steps.push({ ...step, instructions });
      [context, path] = [step.after, kept?.path];
    } else if (row.type === 'context_edit') context = context && this.#edited(row, context, instructions);
    else if (item) context = context?.with({ item, rowIds: [id] });
    if (row.type === 'message' && fieldsOf(row.message).role === 'assistant')
      steps.push(this.#callOf(row, parent.context, item));
    this.#latest = { context, path: context && { id, previous: path }, prompt };
    this.#places.set(id, this.#latest, item && sizeOf(item));
    return steps;
  }

  end(): readonly Step[] {
    const edit = this.#edit;
    this.#edit = undefined;
    return edit ? [edit] : [];
  }

  get context(): Context | undefined {
    return this.#latest.context;
  }

  #parentOf({ parentId }: Fields): Place {
    if (parentId === undefined) return this.#latest;
    return parentId === null ? { context: Context.of([]), path: undefined } : (this.#places.get(parentId) ?? NOWHERE);
  }

  #itemOf(row: Fields): Item | undefined {
    const { type, summary, customType, content } = row;
    if (type === 'compaction') return readItem({ role: 'compactionSummary', summary });
    if (type === 'branch_summary') return summary ? readItem({ role: 'branchSummary', summary }) : undefined;
    const message = type === 'custom_message' ? { role: 'custom', customType, content } : fieldsOf(row.message);
    if ((type !== 'message' && type !== 'custom_message') || !this.#isSent(message)) return undefined;
    // A tool's details are for the screen.
    const { details, ...sent } = message;
    const item = readItem(sent.role === 'hookMessage' ? { ...sent, role: 'custom' } : sent);
    return item && Object.assign(item, { time: momentOf(timeOf(row)) });
  }

  /** The first versions sent a reply that had been cut short again. */
  #isSent({ role, content, stopReason }: Fields): boolean {
    if (role !== 'assistant') return role !== 'system';
    const isCutShort = stopReason === 'error' || stopReason === 'aborted';
    return listOf(content).length > 0 && !(isCutShort && this.#header.version !== undefined);
  }

  #callOf(row: Fields, context: Context | undefined, output: Item | undefined): CallStep {
    const { model, provider, usage: counts, stopReason, errorMessage, timestamp, responseId } = fieldsOf(row.message);
    const usage = readUsage(counts);
    // A call that ended before the provider counted anything has zeros.
    const hasFailed = stopReason === 'error' || (stopReason === 'aborted' && !usage?.inputTokens);
    return {
      type: 'call',
      framework: 'pi',
      conversationId: String(this.#header.id),
      // An upgrade of the file gives its entries new ids.
      keys: [`${row.timestamp} ${timestamp} ${responseId} ${usage?.inputTokens} ${usage?.outputTokens}`],
      time: timeOf(row),
      context,
      output,
      model: stringOf(model),
      provider: stringOf(provider),
      usage: usage?.inputTokens ? usage : undefined,
      ending: readEnding(stopReason === 'toolUse' ? 'tool_use' : stopReason),
      error: hasFailed ? { message: stringOf(errorMessage) ?? '' } : undefined,
    };
  }

  #compactionOf(row: Fields, before: Context | undefined, left: Entry[] | undefined, summary?: Item): CompactionStep {
    const key = `${row.type} ${row.timestamp} ${row.tokensBefore ?? row.targetId}`;
    return {
      type: 'compaction',
      framework: 'pi',
      conversationId: String(this.#header.id),
      keys: [key],
      time: timeOf(row),
      rowId: stringOf(row.id),
      folder: stringOf(this.#header.cwd),
      before,
      after: left && Context.of(left, key),
      facts: { strategy: summary && 'summarize', summary, summarizerUsage: readUsage(row.usage) },
      tokensBefore: numberOf(row.tokensBefore),
    };
  }

  #edited(row: Fields, context: Context, instructions: Instructions | undefined): Context | undefined {
    const { entries } = context;
    const at = entries.findIndex(({ rowIds }) => rowIds.includes(String(row.targetId)));
    const target = entries[at];
    if (!target) return context;
    const { content } = fieldsOf(row.replacement);
    const item = row.replacement ? readItem({ ...fieldsOf(target.item.source), content }) : undefined;
    const left = entries.toSpliced(at, 1, ...(item ? [{ ...target, item: { ...item, time: target.item.time } }] : []));
    // pi takes the last reply and its results back when it tries again.
    const isRetry = !item && entries.slice(at + 1).every((later) => later.item.role === 'tool');
    if (isRetry && !this.#edit) return Context.of(left, context.compaction);
    const after = Context.of(left, this.#edit?.keys[0]);
    this.#edit = this.#edit ? { ...this.#edit, after } : { ...this.#compactionOf(row, context, left), instructions };
    return this.#edit.after;
  }
}

/** The first kept entry may be one that is no message. If it is not on the path, nothing is kept. */
function keptFrom({ context, path }: Place, firstId: string): { entries: Entry[]; path: Path | undefined } | undefined {
  if (!context) return undefined;
  const ids: string[] = [];
  for (let each = path; each && ids.at(-1) !== firstId; each = each.previous) ids.push(each.id);
  const kept = new Set(ids.at(-1) === firstId ? ids.reverse() : []);
  return {
    entries: context.entries.filter(({ rowIds }) => rowIds.some((id) => kept.has(id))),
    path: [...kept].reduce<Path | undefined>((previous, id) => ({ id, previous }), undefined),
  };
}
