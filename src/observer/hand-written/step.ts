import { guard } from '../../base/guard.js';
import { promptOf } from '../../engine/judge/shown.js';
import { fingerprint } from '../../engine/parts.js';
import { readItems } from '../../formats/history.js';
import { readUsage } from '../../formats/read-usage.js';
import { asSummary, type Item, wholeText } from '../../model/item.js';
import type { CompactionFacts } from '../../model/observation.js';
import type { Compaction } from '../reporter.js';
import { appendedMeanwhile, withoutAppended } from './appended.js';
import type { CompactionStep, DecisionOptions, OpenCompaction, TraceCompactionOptions } from './types.js';

export function factsOf(options: DecisionOptions & Partial<TraceCompactionOptions>): CompactionFacts {
  const { conversationId, userId, agentName, framework, trigger, tokenThreshold, itemThreshold, strategy, effect } =
    options;
  return {
    conversation: conversationId === undefined ? undefined : { id: conversationId, userId },
    ...{ agentName, framework, trigger, tokenThreshold, itemThreshold, strategy, effect },
    summarizerModel: options.summarizerModel,
    summarizerType: options.summarizerType,
  };
}

function listed(items: unknown, name: string): readonly unknown[] {
  if (Array.isArray(items)) return items;
  throw new TypeError(`${name} must be an array of messages, so this compaction's counts are absent`);
}

const summaryItem = (text: string): Item => ({ role: 'instruction', parts: [{ kind: 'summary', text }], source: text });

export const IDLE_STEP: OpenCompaction = {
  setAfter() {},
  setSummary() {},
  setAppended() {},
  setSummarizerUsage() {},
  setSummarizerInput() {},
  preserve: async () => {},
  skip() {},
  run: (work) => work(),
  end() {},
  fail() {},
};

/** One hand-written compaction, from its start until its function has returned or thrown. */
export class HandWrittenStep {
  readonly scope: Compaction;
  readonly #facts: CompactionFacts;
  /** The caller's own list, which may change. */
  readonly #items: readonly unknown[] | undefined;
  readonly #entries: readonly unknown[];
  readonly #before: readonly Item[] | undefined;
  readonly #prompts: string[] = [];
  #after: readonly Item[] | undefined;
  /** The summary that is kept outside the list. */
  readonly #oldSummary: readonly Item[];
  #summary: string | undefined;
  #appended: readonly Item[] | undefined;
  #skipped: { reason: string | undefined } | undefined;

  /** Its methods need no `this`, so they can be destructured. */
  readonly controls: CompactionStep = {
    setAfter: (items) => {
      this.#after = guard(() => readItems(listed(items, 'what is given to setAfter')));
    },
    setSummary: (text) => {
      this.#summary = typeof text === 'string' ? text : '';
    },
    setAppended: (items) => {
      this.#appended = guard(() => readItems(listed(items, 'what is given to setAppended')));
    },
    setSummarizerUsage: (usage) => guard(() => this.scope.learn({ summarizerUsage: readUsage(usage) })),
    setSummarizerInput: (input) =>
      guard(() => {
        this.#prompts.push(typeof input === 'string' ? input : promptOf(readItems(input)));
        this.scope.learn({ summarizerInput: this.#prompts.join('\n') });
      }),
    preserve: async (items) => void (await guard(() => this.scope.preserve(readItems(items ?? [])))),
    skip: (reason) => {
      this.#skipped = { reason: typeof reason === 'string' ? reason : undefined };
    },
  };

  /** `before` is what was read of the options' items. */
  constructor(
    scope: Compaction,
    facts: CompactionFacts,
    { items, summary }: TraceCompactionOptions,
    before?: readonly Item[],
  ) {
    this.scope = scope;
    this.#facts = facts;
    this.#items = guard(() => listed(items, 'items'));
    this.#entries = [...(this.#items ?? [])];
    this.#before = before;
    this.#oldSummary = summary && typeof summary === 'string' ? [summaryItem(summary)] : [];
    if (this.#before) scope.setBefore([...this.#oldSummary, ...this.#before]);
    scope.start();
  }

  /** The controls for a caller who ends it. */
  opened(): OpenCompaction {
    return {
      ...this.controls,
      run: (work) => this.scope.run(work),
      end: (items) => void guard(() => this.returned(items)),
      fail: (error) => guard(() => this.threw(error)),
      skip: (reason) => {
        this.controls.skip(reason);
        guard(() => this.returned(undefined));
      },
    };
  }

  /** The caller's next step may be to overwrite its store, so where it can wait, it waits for the archive. */
  returned(result: unknown, canWait = false): Promise<void> | undefined {
    const after = guard(() =>
      this.#withSummary(this.#setAppendedApart(this.#skipped ? undefined : this.#contextAfter(result))),
    );
    if (this.#skipped) return void this.scope.skip(this.#skipped.reason);
    const archiving = this.scope.preserve(after ?? []);
    return archiving && canWait ? archiving.then(() => this.scope.apply(after)) : void this.scope.apply(after);
  }

  threw(error: unknown): void {
    const left = guard(() => this.#setAppendedApart(this.#editedInPlace()));
    this.scope.fail(error, left && [...this.#oldSummary, ...left]);
  }

  #withSummary(after: readonly Item[] | undefined): readonly Item[] | undefined {
    const text = this.#summary;
    if (text === undefined) return after && [...this.#oldSummary, ...after];
    this.scope.learn({ summary: summaryItem(text) });
    const old = new Set(this.#entries);
    const holder = after?.find((item) => text !== '' && !old.has(item.source) && wholeText(item).includes(text));
    return after && (holder ? after.with(after.indexOf(holder), asSummary(holder)) : [summaryItem(text), ...after]);
  }

  #contextAfter(result: unknown): readonly Item[] | undefined {
    if (this.#after) return this.#after;
    if (Array.isArray(result) && !this.#wasSplicedOut(result)) return readItems(result);
    // If the items are as they were, the new context was put somewhere that we cannot see.
    return this.#editedInPlace();
  }

  /** Reports what was appended meanwhile, and gives `after` without it. */
  #setAppendedApart(after: readonly Item[] | undefined): readonly Item[] | undefined {
    const appended = this.#appended ?? appendedMeanwhile(this.#entries, this.#items ?? [], after, this.#facts);
    this.scope.setAppended(appended);
    return after && withoutAppended(after, appended);
  }

  /** `() => items.splice(0, 4)` returns what it took out. What `items.splice(-4)` returns is the tail to keep. */
  #wasSplicedOut(result: readonly unknown[]): boolean {
    if (result.length === 0 || result === this.#items || result.includes(this.#entries.at(-1))) return false;
    const left = new Set(this.#items);
    const gone = this.#entries.filter((entry) => !left.has(entry));
    return gone.length === result.length && gone.every((entry, index) => entry === result[index]);
  }

  /** The items as they are now, if they no longer begin as they did. */
  #editedInPlace(): Item[] | undefined {
    const now = this.#items && readItems(this.#items);
    const isIntact = this.#before?.every(
      (item, index) => now?.[index] && fingerprint(item) === fingerprint(now[index]),
    );
    return isIntact ? undefined : now;
  }
}
