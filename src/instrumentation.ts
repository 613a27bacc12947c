import { type MeterProvider, metrics, type TracerProvider, trace } from '@opentelemetry/api';
import { watchFetch } from '../instrumentations/fetch/index.js';
import { adapters } from '../instrumentations/index.js';
import type { ModuleExports } from './adapter/adapter.js';
import type { ConversationRef } from './adapter/reporter.js';
import { type RecallOptions, recall } from './archive/recall.js';
import type { ArchiveHit } from './archive/types.js';
import type { CompactionInstrumentationConfig } from './config.js';
import { guard } from './guard.js';
import { factsOf, HandWrittenStep, IDLE_STEP } from './hand-written/step.js';
import type { CompactionStep, DecisionOptions, OpenCompaction, TraceCompactionOptions } from './hand-written/types.js';
import { idOf } from './ids.js';
import { historyOf } from './items/history.js';
import { isFields } from './items/values.js';
import { observeCall } from './patching/observe.js';
import { Hub } from './runtime/hub.js';
import type { Member } from './runtime/members.js';
import { type EventProvider, globalLoggerProvider } from './telemetry/events.js';
import { unlessGlobal } from './telemetry/stand-in.js';
import { PACKAGE_NAME, PACKAGE_VERSION } from './version.js';

/**
 * Reports context compaction as OpenTelemetry spans, metrics and events.
 *
 * It implements the `Instrumentation` interface without extending `InstrumentationBase`, which remembers only the last
 * copy of a module, takes other libraries' wrappers off, and passes over an unsupported version in silence.
 */
export class CompactionInstrumentation {
  readonly instrumentationName: string = PACKAGE_NAME;
  readonly instrumentationVersion: string = PACKAGE_VERSION;
  readonly #hub = Hub.shared({ adapters, watchFetch });
  readonly #member: Member = { config: {} };
  #isEnabled = false;

  constructor(config: CompactionInstrumentationConfig = {}) {
    this.setConfig(config);
    if (this.#member.config.enabled) this.enable();
  }

  enable(): void {
    this.#isEnabled = true;
    guard(() => this.#hub.join(this.#member));
  }

  /** The SDKs' methods are put back when no other instance is enabled. */
  disable(): void {
    this.#isEnabled = false;
    guard(() => this.#hub.leave(this.#member));
  }

  /** Waits for the spans that wait for the archive. A provider's `shutdown` does so by itself; its `forceFlush` does not. */
  flush(): Promise<void> {
    return this.#hub.pendingRecords.flush();
  }

  isEnabled(): boolean {
    return this.#isEnabled;
  }

  getConfig(): CompactionInstrumentationConfig {
    return this.#member.config;
  }

  setConfig(config: CompactionInstrumentationConfig): void {
    this.#member.config = { ...config, enabled: config.enabled ?? true };
  }

  // `registerInstrumentations` passes whatever is global just then, perhaps a no-op: that means "follow the global".

  setTracerProvider(provider: TracerProvider): void {
    this.#member.tracerProvider = unlessGlobal(provider, trace.getTracerProvider());
  }

  setMeterProvider(provider: MeterProvider): void {
    this.#member.meterProvider = unlessGlobal(provider, metrics.getMeterProvider());
  }

  setLoggerProvider(provider: EventProvider): void {
    this.#member.loggerProvider = unlessGlobal(provider, globalLoggerProvider());
  }

  /**
   * Instruments a module that no hook can reach. Classes are patched in place. Exported functions are read-only, so
   * take them from the result.
   */
  manuallyInstrument<Module extends object>(module: Module): Module {
    const wrappers = this.#hub.patchByHand(module as ModuleExports);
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
      returned: (value) => {
        this.#hub.owners.continuesIn(value);
        return step.returned(value, hasReturned);
      },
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
    return this.#hub.owners.enter([options], work, !this.#hub.ambient.isInnerLayer);
  }

  #begin(options: TraceCompactionOptions): HandWrittenStep | undefined {
    if (!this.#isEnabled) return undefined;
    return guard(() => {
      const facts = factsOf(options);
      // The newest items entered by now, not by the time that the summary is ready. An inner layer may hold only a part.
      if (
        facts.effect !== 'transient' &&
        !this.#hub.ambient.current.compaction?.isRunning &&
        Array.isArray(options.items)
      )
        this.#hub.lookedAt(facts, historyOf(options.items));
      return new HandWrittenStep(this.#hub.evaluate(facts, this.#member), facts, options);
    });
  }

  /** Counts a "not yet" of a hand-written loop. With `items`, it also notes when each of them was first seen. */
  recordDeclined(options: DecisionOptions = {}): void {
    if (!this.#isEnabled) return;
    const decline = (): void => {
      const facts = factsOf(options);
      this.#hub.evaluate(facts, this.#member).decline();
      if (options.items) this.#hub.lookedAt(facts, historyOf(options.items));
    };
    guard(() => this.#enter(options, decline));
  }

  /**
   * Searches the archive for an agent, within one conversation of one user. Finding something counts as an
   * `archive_read` miss. A developer's own search goes to the archive itself, and counts as nothing.
   */
  recall(text: string, options: RecallOptions): Promise<ArchiveHit[]> {
    return recall(this.#hub, this.#member.config.archive ?? this.#hub.option('archive'), text, options);
  }

  /**
   * Names the conversation of the model calls and compactions in `work`, where the SDK has no id of its own for it.
   * Gives the result of `work`; a generator or a tool runner keeps the conversation wherever it is read.
   */
  withConversation<Result>(conversation: Owner, work: () => Result): Result {
    // Without an id there is no conversation, and least of all that of the caller further out.
    return this.#hub.owners.claim(refOf(conversation), work);
  }

  /**
   * Names the conversation of every SDK call that is handed `target`: a session, a message list, a request's options or
   * a LangChain config. It needs no async context, so it holds behind a queue. Returns `target`.
   */
  setOwner<Target extends object>(target: Target, conversation: Owner): Target {
    const ref = refOf(conversation);
    if (!ref || typeof target !== 'object' || target === null)
      throw new TypeError('setOwner needs the object that the SDK is handed, and an id or { id, userId }');
    this.#hub.owners.name(target, ref);
    return target;
  }
}

/** A conversation's id, with its user where an id is unique only within a user. */
type Owner = string | { id: string; userId?: string };

function refOf(owner: Owner): ConversationRef | undefined {
  const { id, userId } = isFields(owner) ? owner : { id: owner, userId: undefined };
  return idOf(id) === undefined ? undefined : { id: String(id), userId: idOf(userId), isShared: true };
}
