import { AsyncSlot } from '../base/async-slot.js';
import { OpenCalls } from './open-calls.js';
import type { Scope } from './patching/observe.js';
import type { RunningCompaction } from './running-compaction.js';
import type { RunningModelCall } from './running-model-call.js';

/** What the layers further out seem to be in the middle of. Behind a queue, it may be another user's work. */
export interface Surroundings {
  readonly compaction?: RunningCompaction | undefined;
  readonly call?: RunningModelCall | undefined;
  /** Begins a call further out that was put off until after its send, and gives its scope. */
  readonly putOff?: (() => Scope | undefined) | undefined;
}

/** Not kept in the OpenTelemetry context, which follows nothing in an app that only listens or only has metrics. */
export class Ambient {
  readonly calls = new OpenCalls<RunningModelCall>();
  readonly #storage = new AsyncSlot<Surroundings>();

  get current(): Surroundings {
    const held = this.#storage.getStore() ?? {};
    const scope = held.putOff?.();
    if (!scope) return held;
    return this.#storage.run({ ...held, putOff: undefined }, () => scope.run(() => this.current));
  }

  within<Result>(change: Surroundings, work: () => Result): Result {
    return this.#storage.run({ ...this.current, putOff: undefined, ...change }, work);
  }
}
