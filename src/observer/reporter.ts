import type { CompactionInstrumentationConfig } from '../model/config.js';
import type { History, Item } from '../model/item.js';
import type { CompactionFacts, ModelReply, ModelRequest, Origin } from '../model/observation.js';
import type { CompactionSkipReason } from '../semconv.js';
import type { Scope } from './patching/observe.js';

/**
 * One request to a model. Inside a compaction's `run` it is the summariser's, and gives the model and the cost. Inside
 * another call's `run` it is that same call, seen further down. No method throws.
 */
export interface ModelCall {
  /** A layer further out sees it too. */
  readonly hasOuterLayer: boolean;
  /** Runs the request, so that the layers below know of it. Tools must not run in here. */
  run<Result>(work: () => Result): Result;
  /**
   * A compaction that the provider may have made in this call; its origin and its span's parent are the call's.
   * `precedesReply`: the reply was written on the compacted context. End it before the call.
   */
  evaluate(facts: CompactionFacts, options?: { readonly precedesReply?: boolean }): Compaction;
  /** Also for a stream that was left early, with whatever is known by then. */
  replied(reply: ModelReply): void;
  /** `error` is what the client threw. It tells whether the provider refused the request itself. */
  failed(error?: unknown): void;
  /** For a layer that reads the provider's error only after the call has failed. */
  refused(error: unknown): void;
  /** What answered was no model. */
  dismiss(): void;
}

/**
 * One consultation of a compactor. It has no span until it starts; ending it in any way but `decline` starts it.
 * It ends once: later calls do nothing. No method throws.
 *
 * Inside another's `run` it is an inner layer of the same compaction: it makes no span and counts nothing, and what it
 * knows fills the gaps of the outer one.
 */
export interface Compaction {
  /** The trigger said yes: opens the span and tells `onCompactionStart`. */
  start(): void;
  /** Runs the host's code as part of this compaction. Once started, its span is the active one in there. */
  run<Result>(work: () => Result): Result;
  /** Adds facts; they replace earlier ones. */
  learn(facts: CompactionFacts): void;
  /** What the model would be sent without this compaction. Give it before the SDK edits anything, or, for a transient one that edits nothing, as a `History` just before it ends. */
  setBefore(items: readonly Item[] | History): void;
  /** What entered the history while it ran. These follow both contexts and are in neither: only their times are kept. */
  setAppended(items: readonly Item[]): void;
  /**
   * Call it before the SDK destroys history, and make the SDK wait for the promise, if there is one: it archives what
   * `after` lacks, in bounded time, and never rejects. Give `[]` if what will be left is not known yet, and
   * `stored` if the store holds other items than `setBefore` was given. What `after` lacks of those stays archived
   * however the compaction ends, until another call with `stored` corrects it.
   */
  preserve(after: readonly Item[], stored?: readonly Item[]): Promise<unknown> | undefined;
  /** Whether there is an archive, for an adapter whose `after` is costly to foresee. */
  readonly isArchiving: boolean;
  /** The trigger said "not yet". */
  decline(): void;
  /** Ends one that has not started and counts nothing: what it decided cannot be told yet. */
  dismiss(): void;
  /**
   * `after` is what the model is sent now, if known. If nothing changed, it is `skipped` if it had started and
   * `declined` if not.
   */
  apply(after?: readonly Item[]): void;
  skip(reason?: CompactionSkipReason | (string & {})): void;
  /** By default nothing was removed. Give `left` if a write failed halfway: what is there now, or `'unknown'`. */
  fail(error: unknown, left?: readonly Item[] | 'unknown'): void;
  /**
   * For a layer that cannot see what happened in its `run`: ends as an inner layer ended, or, if there was none, as
   * `otherwise` says.
   */
  conclude(otherwise: () => void): void;
}

/** All that an adapter may tell the core. It knows nothing of spans or metrics. No method throws. */
export interface Reporter {
  /** A compactor is about to be consulted. Cheap: nothing is read until it starts. */
  evaluate(facts: CompactionFacts): Compaction;
  /** A model is about to be called. Its history is read after the send, so give one that the host cannot edit: see `asItIsNow`. */
  modelCall(request: ModelRequest): ModelCall;
  /** Gives the function that puts `work` off until a request has left. It keeps the context and the owner of this call. */
  afterSend(work: () => void): () => void;
  /** Stands for the scope of a call that is put off. `begin` is asked for it only if a layer inside needs it. */
  scopePutOff(begin: () => Scope | undefined): Scope;
  /** Does all that was put off. */
  catchUp(): void;
  /**
   * Offers the active span as the inference span of the model call in whose `run` this is. `modelCall` does so itself;
   * this is for a span that starts further down. A span that is no inference span is left alone.
   * `provider` is the host that the request goes to.
   */
  noteSending(provider?: string): void;
  /** Whether a request on the wire is the one that a layer further out has read and is waiting for. Ask once for each. */
  isAwaitedRequest(layer: ModelRequest['layer']): boolean;
  /**
   * Call it as the app begins a run, before anything is awaited. Whatever has `run` as its origin's `run` or `thread` then
   * has the owner of this call.
   */
  beginRun(run: object): void;
  /** The same for an SDK that hands on only copies: a copy of `fields` with the owner, if this call has one. */
  carryingOwner(fields: object | undefined): object | undefined;
  /**
   * A conversation may have begun as a copy of another. If it is new, and a history of the same user holds the summary
   * in `items`, it takes over that one's past. Call it before its first model call or compaction.
   */
  mayBeFork(origin: Origin, items: readonly Item[]): void;
  /** The value of an option that switches an adapter's behaviour. */
  option<Name extends 'infer' | 'inferGeminiLive' | 'pinned' | 'archive'>(
    name: Name,
  ): CompactionInstrumentationConfig[Name];
  /** Work that will report something, and never rejects. `flush` and a provider's shutdown wait for it; the host does not. */
  waitFor(work: Promise<unknown>): void;
  /** The SDK is there but cannot be observed. Said once, visibly; the message names the remedy. */
  cannotInstrument(message: string): void;
}
