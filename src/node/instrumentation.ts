import { type MeterProvider, metrics, type TracerProvider, trace } from '@opentelemetry/api';
import { guard } from '../base/guard.js';
import { idOf } from '../base/ids.js';
import { isFields } from '../base/values.js';
import { PACKAGE_NAME, PACKAGE_VERSION } from '../base/version.js';
import { historyOf, readItems } from '../formats/history.js';
import type { ArchiveHit } from '../model/archive.js';
import type { CompactionInstrumentationConfig } from '../model/config.js';
import type { ConversationRef } from '../model/observation.js';
import type { ModuleExports } from '../observer/adapter.js';
import { factsOf, HandWrittenStep, IDLE_STEP } from '../observer/hand-written/step.js';
import type {
  CompactionStep,
  DecisionOptions,
  OpenCompaction,
  TraceCompactionOptions,
} from '../observer/hand-written/types.js';
import { Observer } from '../observer/observer.js';
import { observeCall } from '../observer/patching/observe.js';
import { type RecallOptions, recall } from '../observer/recall.js';
import type { Instance } from '../sinks/instances.js';
import { type EventProvider, globalLoggerProvider } from '../sinks/otel/logger-provider.js';
import { unlessGlobal } from '../sinks/otel/placeholder.js';
import { adapters } from './adapters.js';
import { watchModules } from './loading/watch-modules.js';
import { stopTransports, watchTransports } from './transports/index.js';

/**
 * Reports context compaction as OpenTelemetry spans, metrics and events.
 *
 * It implements the `Instrumentation` interface without extending `InstrumentationBase`, which remembers only the last
 * copy of a module, takes other libraries' wrappers off, and passes over an unsupported version in silence.
 */
export class CompactionInstrumentation {
  readonly instrumentationName: string = PACKAGE_NAME;
  readonly instrumentationVersion: string = PACKAGE_VERSION;
  readonly #observer = Observer.shared({ adapters, watchTransports, stopTransports, watchModules });
  readonly #instance: Instance = { config: {} };
  #isEnabled = false;

  constructor(config: CompactionInstrumentationConfig = {}) {
    this.setConfig(config);
    if (this.#instance.config.enabled) this.enable();
  }

  enable(): void {
    this.#isEnabled = true;
    guard(() => this.#observer.join(this.#instance));
  }

  /** The SDKs' methods are put back when no other instance is enabled. */
  disable(): void {
    this.#isEnabled = false;
    guard(() => this.#observer.leave(this.#instance));
  }

  /** Waits for the archive and the shared state, and the spans that wait for them. A provider's `shutdown` does so by itself; its `forceFlush` does not. */
  flush(): Promise<void> {
    return this.#observer.flush();
  }

  isEnabled(): boolean {
    return this.#isEnabled;
  }

  getConfig(): CompactionInstrumentationConfig {
    return this.#instance.config;
  }

  setConfig(config: CompactionInstrumentationConfig): void {
    if (config.state !== undefined && typeof config.state?.write !== 'function')
      throw new TypeError("The option `state` takes what `redisState(client)` gives, from 'otel-compaction/redis'");
    if (config.maxHeldBytes !== undefined && !(Number.isSafeInteger(config.maxHeldBytes) && config.maxHeldBytes > 0))
      throw new RangeError('The option `maxHeldBytes` must be a whole number of bytes, above 0');
    this.#instance.config = { ...config, enabled: config.enabled ?? true };
  }

  // `registerInstrumentations` passes whatever is global just then, perhaps a no-op: that means "follow the global".

  setTracerProvider(provider: TracerProvider): void {
    this.#instance.tracerProvider = unlessGlobal(provider, trace.getTracerProvider());
  }

  setMeterProvider(provider: MeterProvider): void {
    this.#instance.meterProvider = unlessGlobal(provider, metrics.getMeterProvider());
  }

  setLoggerProvider(provider: EventProvider): void {
    this.#instance.loggerProvider = unlessGlobal(provider, globalLoggerProvider());
  }

  /**
   * Instruments a module that no hook can reach. Classes are patched in place. Exported functions are read-only, so
   * take them from the result.
   */
  manuallyInstrument<Module extends object>(module: Module): Module {
    const wrappers = this.#observer.patchByHand(module as ModuleExports);
    return Object.keys(wrappers).length === 0 ? module : { ...module, ...wrappers };
  }

  /** Reports a hand-written compaction. Returns what `compact` returns, and throws what it throws. */
  traceCompaction<Result>(options: TraceCompactionOptions, compact: (step: CompactionStep) => Result): Result {
    return this.#enter(options, () => this.#trace(options, compact));
  }

  #trace<Result>(options: TraceCompactionOptions, compact: (step: CompactionStep) => Result): Result {
    const step = this.#begin(options);
    if (!step) return compact(IDLE_STEP);
    let hasReturned = false;
    const result = observeCall(() => compact(step.controls), {
      scope: step.scope,
      // Only the result of an asynchronous function comes after the return below, and can be held up.
      returned: (value) => step.returned(value, hasReturned),
      threw: (error) => step.threw(error),
    });
    hasReturned = true;
    return result;
  }

  /** `traceCompaction` without a callback, for work that is not one promise. The caller must end it on every path. */
  startCompaction(options: TraceCompactionOptions): OpenCompaction {
    return this.#enter(options, () => this.#begin(options))?.opened() ?? IDLE_STEP;
  }

  #enter<Result>(options: DecisionOptions, work: () => Result): Result {
    return this.#observer.owners.enter([options], work);
  }

  #begin(options: TraceCompactionOptions): HandWrittenStep | undefined {
    if (!this.#isEnabled) return undefined;
    return guard(() => {
      const facts = factsOf(options);
      const items = Array.isArray(options.items) ? readItems(options.items) : undefined;
      const history = items && historyOf(items, (item) => item);
      // The newest items entered by now, not by the time that the summary is ready. An inner layer may hold only a part.
      if (history && facts.effect !== 'transient' && !this.#observer.ambient.current.compaction?.isRunning)
        this.#observer.lookedAt(facts, history);
      return new HandWrittenStep(this.#observer.evaluate(facts, this.#instance, history), facts, options, items);
    });
  }

  /** Counts a "not yet" of a hand-written loop. With `items`, it also notes when each of them was first seen. */
  recordDeclined(options: DecisionOptions = {}): void {
    if (!this.#isEnabled) return;
    const decline = (): void => {
      const facts = factsOf(options);
      this.#observer.evaluate(facts, this.#instance).decline();
      if (options.items) this.#observer.lookedAt(facts, historyOf(options.items));
    };
    guard(() => this.#enter(options, decline));
  }

  /**
   * Searches the archive for an agent, within one conversation of one user. Finding something counts as an
   * `archive_read` miss. A developer's own search goes to the archive itself, and counts as nothing.
   */
  recall(text: string, options: RecallOptions): Promise<ArchiveHit[]> {
    return recall(this.#observer, this.#instance.config.archive ?? this.#observer.option('archive'), text, options);
  }

  /**
   * Names the owner of the call that `work` makes before it first awaits. For what it does later, the id is only a label
   * on telemetry, which a generator or a tool runner keeps wherever it is read. Gives the result of `work`.
   */
  withConversation<Result>(conversation: Owner, work: () => Result): Result {
    // Without an id there is no conversation, and least of all that of the caller further out.
    return this.#observer.owners.within(refOf(conversation), work);
  }

  /**
   * Names the conversation of every SDK call that is handed `target`: a session, a message list, a request's options or
   * a LangChain config. It needs no async context, so it holds behind a queue. A list is known again by its last messages. Returns `target`.
   */
  setOwner<Target extends object>(target: Target, conversation: Owner): Target {
    const ref = refOf(conversation);
    if (!ref || typeof target !== 'object' || target === null)
      throw new TypeError('setOwner needs the object that the SDK is handed, and an id or { id, userId }');
    this.#observer.owners.name(target, ref);
    return target;
  }
}

/** A conversation's id, with its user where an id is unique only within a user. */
type Owner = string | { id: string; userId?: string };

function refOf(owner: Owner): ConversationRef | undefined {
  const { id, userId } = isFields(owner) ? owner : { id: owner, userId: undefined };
  return idOf(id) === undefined ? undefined : { id: String(id), userId: idOf(userId) };
}
