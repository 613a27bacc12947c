import { defined } from '../base/defined.js';
import { guard } from '../base/guard.js';
import type { Ending } from '../engine/observation.js';
import { identityOf, isModelPart, isText, lastPartsOf, partsOf, type SeenPart } from '../engine/parts.js';
import { historyOf, itemsOf } from '../formats/history.js';
import type { History, Item } from '../model/item.js';
import type { Hash } from '../model/manifest.js';
import type { CompactionFacts, ConversationRef, Origin } from '../model/observation.js';
import { ERROR_TYPE_VALUE_OTHER, GEN_AI_COMPACTION_SKIP_REASON_VALUE_NO_CHANGE as NO_CHANGE } from '../semconv.js';
import type { Instances } from '../sinks/instances.js';
import type { Core } from './core.js';
import { InnerLayers, type OuterLayer } from './inner-layers.js';
import { type Place, ReportedCompaction } from './reported-compaction.js';
import type { Compaction } from './reporter.js';

type Verdict = Omit<Ending, 'facts' | 'before' | 'after'> & Partial<Pick<Ending, 'after'>>;

/** One layer's view of one compaction. It tells the layer further out, or, if it is the outermost, reports it. */
export class RunningCompaction implements Compaction {
  readonly #core: Core;
  readonly #instances: Instances;
  readonly #place: Place;
  readonly #inner = new InnerLayers();
  /** Gone once it has ended. */
  #listener: OuterLayer | undefined;
  #facts: CompactionFacts;
  #before: readonly Item[] | undefined;
  #unread: History | undefined;
  #appended: readonly Item[] | undefined;
  #hasStarted = false;

  constructor(
    core: Core,
    instances: Instances,
    facts: CompactionFacts,
    place: Place & { readonly outer?: OuterLayer | undefined },
  ) {
    this.#core = core;
    this.#instances = instances;
    this.#facts = facts;
    this.#place = place;
    this.#listener = place.outer ?? new ReportedCompaction(core, instances, place);
  }

  get #reported(): ReportedCompaction | undefined {
    return this.#listener instanceof ReportedCompaction ? this.#listener : undefined;
  }

  /** Whether work in its async context is part of it. It may be a queue's job, or an agent that serves as summariser. */
  #mayInclude({ conversation }: Origin): boolean {
    const own = this.#facts.conversation;
    return this.isRunning && (!own || !conversation || isSameConversation(own, conversation));
  }

  /** A call that is the next turn of another history is no summariser's. `parts` are the last of its request. */
  mayBeSummarizedBy(origin: Origin, parts: readonly SeenPart[]): boolean {
    const timesSaid = (part: SeenPart): number => this.#core.histories.store.timesSaid(identityOf(part));
    const answers = parts.filter(isModelPart);
    // A stock answer may be in both histories.
    const answer = answers.findLast((part) => timesSaid(part) <= 1) ?? answers.at(-1);
    const isForeign = answer && this.#before && !partsOf(this.#before).some(({ hash }) => hash === answer.hash);
    return this.#mayInclude(origin) && !(isForeign && timesSaid(answer) > 0);
  }

  /** How a layer inside `run` tells this one. */
  asOuterOf(origin: Origin): OuterLayer | undefined {
    if (!this.#mayInclude(origin)) return undefined;
    return {
      mayHold: (items) => !this.#before || mayBeSameContext(this.#before, items),
      start: () => this.start(),
      preserve: (ending, isOfStore) => this.#preserve(ending, isOfStore),
      ended: (ending) => this.#inner.add(ending),
      declined: (facts) => this.#inner.declined(facts),
    };
  }

  get isRunning(): boolean {
    return this.#listener !== undefined;
  }

  get isArchiving(): boolean {
    return this.#instances.option('archive') !== undefined;
  }

  /** A model call inside `run` has begun. */
  summarizerWasShown(prompt: string | undefined, call: object, outerCall: object | undefined): void {
    this.#inner.wasShown(prompt, call, outerCall);
  }

  /** A model call inside `run` has ended. */
  summarizerAnswered(facts: CompactionFacts): void {
    this.#inner.summarized(facts);
  }

  start(): void {
    if (this.#hasStarted) return;
    this.#hasStarted = true;
    guard(() => this.#listener?.start(this.#facts));
  }

  run<Result>(work: () => Result): Result {
    const reported = this.#reported;
    return this.#core.ambient.within({ compaction: this, call: undefined }, reported ? () => reported.run(work) : work);
  }

  learn(facts: CompactionFacts): void {
    const known = this.#facts.conversation;
    // An SDK that repeats its id does not know whose conversation `withConversation` said it is.
    const isRepeated =
      !facts.conversation ||
      (!facts.conversation.userId && (known?.id === facts.conversation.id || this.#facts.namedBy?.overridesSdk));
    const learned = { ...this.#facts, ...defined(facts) };
    this.#facts = isRepeated ? { ...learned, conversation: known } : this.#core.owners.named(learned);
  }

  setBefore(items: readonly Item[] | History): void {
    if (!this.isRunning) return;
    if (!Array.isArray(items)) {
      this.#unread = items;
      return;
    }
    this.#before = items;
    if (this.#facts.isUnowned)
      guard(() => {
        const named = this.#core.owners.named(this.#facts, () => lastPartsOf(historyOf(items, (item) => item)));
        if (named.namedBy) this.#facts = named;
      });
    if (guard(() => this.#listener?.mayHold?.(items)) === false) this.#standAlone();
    guard(() => this.#reported?.snapshot(items));
  }

  /** It only ran in the context of another history's compaction. */
  #standAlone(): void {
    this.#listener = new ReportedCompaction(this.#core, this.#instances, this.#place);
    if (this.#hasStarted) guard(() => this.#listener?.start(this.#facts));
  }

  preserve(after: readonly Item[], stored?: readonly Item[]): Promise<unknown> | undefined {
    const before = stored ?? this.#before;
    const foreseen: Ending = { outcome: 'applied', facts: this.#facts, before, after, isUnchanged: false };
    return this.#preserve(this.#inner.complete({ ...foreseen, appended: this.#appended }), stored !== undefined);
  }

  #preserve(foreseen: Ending, isOfStore: boolean): Promise<unknown> | undefined {
    if (['view', 'transient'].includes(foreseen.facts.effect ?? '')) return undefined;
    const facts = { ...foreseen.facts, ...defined(this.#facts), effect: foreseen.facts.effect };
    return this.#listener?.preserve({ ...foreseen, facts }, isOfStore);
  }

  setAppended(items: readonly Item[]): void {
    if (this.isRunning) this.#appended = items;
  }

  decline(): void {
    // A layer inside may have compacted all the same.
    if (this.#inner.last || this.#hasStarted) this.conclude(() => this.skip(NO_CHANGE));
    else this.#close((listener) => listener.declined(this.#facts));
  }

  dismiss(): void {
    if (this.#hasStarted) this.decline();
    else this.#close(() => {});
  }

  apply(after?: readonly Item[]): void {
    this.#end({ outcome: 'applied', after, isUnchanged: false });
  }

  skip(skipReason?: string): void {
    this.#end({ outcome: 'skipped', skipReason, isUnchanged: true });
  }

  fail(error: unknown, left?: readonly Item[] | 'unknown'): void {
    const errorType = guard(() => errorTypeOf(error)) ?? ERROR_TYPE_VALUE_OTHER;
    this.#end({ outcome: 'failed', errorType, after: left === 'unknown' ? undefined : left, isUnchanged: !left });
  }

  conclude(otherwise: () => void): void {
    const inner = this.#inner.last;
    if (inner) this.#report(this.#inner.adopt(inner, this.#facts));
    else if (this.#inner.declinedWith && !this.#hasStarted) {
      this.#facts = { ...this.#inner.declinedWith, ...defined(this.#facts) };
      this.decline();
    } else guard(otherwise);
  }

  #end(verdict: Verdict): void {
    const [reported, unread] = [this.#reported, this.#unread];
    const endingWith = (before: Ending['before']): Ending =>
      this.#inner.complete({ after: undefined, ...verdict, facts: this.#facts, appended: this.#appended, before });
    // Only the layer that reports can tell how much of a long list it need not read.
    if (reported && unread && verdict.after) this.#close(() => reported.ended(endingWith(this.#before), unread));
    else this.#report(endingWith(guard(() => unread && itemsOf(unread)) ?? this.#before));
  }

  #report(ending: Ending): void {
    this.#close((listener) => listener.ended(ending));
  }

  /** Ends it once. The async context may outlive it, so it lets go of the content. */
  #close(tell: (listener: OuterLayer) => void): void {
    const listener = this.#listener;
    if (!listener) return;
    this.#listener = undefined;
    guard(() => tell(listener));
    this.#facts = {};
    this.#before = this.#unread = this.#appended = undefined;
    this.#inner.clear();
  }
}

function errorTypeOf(error: unknown): string {
  if (typeof error !== 'object' || error === null) return ERROR_TYPE_VALUE_OTHER;
  // The class is preferred: `name` is often left as "Error", and anyone can put anything in it.
  const names = [error.constructor?.name, (error as Error).name];
  const isClassName = (name: unknown): boolean => typeof name === 'string' && /^[A-Za-z_$][\w$]{0,63}$/.test(name);
  const specific = names.find((name) => isClassName(name) && !['Error', 'Object', 'DOMException'].includes(name));
  return specific ?? (error instanceof Error ? 'Error' : ERROR_TYPE_VALUE_OTHER);
}

/** Layers give one context in their own shapes, and an inner one may hold only a part of it. */
function mayBeSameContext(one: readonly Item[], other: readonly Item[]): boolean {
  const textsIn = (items: readonly Item[]): Set<Hash> =>
    new Set(partsOf(items).flatMap((part) => (isText(part) ? part.hash : [])));
  const [first, second] = [textsIn(one), textsIn(other)];
  return 2 * [...second].filter((hash) => first.has(hash)).length >= Math.min(first.size, second.size);
}

/** One layer may know the user and the app where the other does not. */
const isSameConversation = (one: ConversationRef, other: ConversationRef): boolean =>
  (['id', 'userId', 'appName', 'branch'] as const).every(
    (field) => !one[field] || !other[field] || one[field] === other[field],
  );
