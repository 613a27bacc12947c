// The runner stores an inline compaction only when the run ends. It has taken effect once a request carries it or the
// store holds it, so its ending waits for either.

import { type Entries, isCompactionItem } from '../../src/formats/openai-agents.js';
import type { Compaction, CompactionFacts, Item, Reporter } from '../../src/observer/index.js';
import {
  type Activity,
  contextIn,
  originOf,
  preserveStore,
  type SessionCalls,
  type Write,
  type WriteListener,
} from './activity.js';
import { learnIfLost, readStore } from './session-calls.js';

/** The inline compactions of one run that the store has not taken yet. */
export class Unstored implements WriteListener {
  readonly #run: Activity;
  readonly #calls: SessionCalls;
  readonly #facts: CompactionFacts;
  readonly #reporter: Reporter;
  /** The last of them, until it has taken effect. */
  #held: { readonly compaction: Compaction; readonly after: readonly Item[] } | undefined;
  /** What the store held before the runner began to rewrite it. */
  #stored: Entries | undefined;
  #archived: Entries = [];
  #archiving: Promise<unknown> | undefined;

  constructor(run: Activity, calls: SessionCalls, facts: CompactionFacts, reporter: Reporter) {
    this.#run = run;
    this.#calls = calls;
    this.#facts = facts;
    this.#reporter = reporter;
  }

  hold(compaction: Compaction, after: readonly Item[]): void {
    this.#held = { compaction, after };
  }

  /** After a failed write the runner only puts back what it took. */
  before(write: Write): Promise<unknown> | undefined {
    if (this.#calls.failure) return undefined;
    this.#stored ??= this.#calls.entries;
    return write === 'clear' || write === 'replace' ? this.#archive() : undefined;
  }

  after(added: Entries): void {
    if (this.#calls.failure || !added.some(isCompactionItem)) return;
    this.#apply();
    this.#run.writes = undefined;
  }

  confirm(): void {
    // It ends here, long before the write.
    void this.#archive();
    this.#apply();
  }

  abandon(): Promise<void> | undefined {
    const calls = this.#calls;
    const { session, failure } = calls;
    if (!failure) return void this.#held?.compaction.skip('not_stored');

    // One that a request has carried is reported already, so the failed write is a compaction of its own.
    const compaction = this.#held?.compaction ?? this.#reporter.evaluate(this.#facts);
    const before = this.#held ? undefined : contextIn(session, this.#stored);
    if (before) compaction.setBefore(before);
    return readStore(calls, this.#run.runContext).then((left) => {
      const isRolledBack = left !== undefined && JSON.stringify(left) === JSON.stringify(this.#stored);
      learnIfLost(compaction, calls, this.#stored, left);
      compaction.fail(failure.error, isRolledBack ? undefined : (contextIn(session, left) ?? 'unknown'));
    });
  }

  #apply(): void {
    if (!this.#facts.conversation) this.#held?.compaction.learn(originOf(this.#run));
    this.#held?.compaction.apply(this.#held.after);
    this.#held = undefined;
  }

  /** The runner will clear the whole store, also what a filter kept from the model. Each item is archived once. */
  #archive(): Promise<unknown> | undefined {
    if (!this.#held?.compaction.isArchiving) return this.#archiving;
    const { compaction, after } = this.#held;
    const entries = this.#calls.entries ?? [];
    const writes = [compaction.preserve(after), preserveStore(compaction, entries, this.#archived)];
    this.#archived = entries;
    this.#archiving = Promise.all([this.#archiving, ...writes]);
    return this.#archiving;
  }
}
