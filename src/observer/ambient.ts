import { AsyncSlot } from '../base/async-slot.js';
import type { Origin } from '../model/observation.js';
import type { Owners } from './ownership/owners.js';
import type { RunningCompaction } from './running-compaction.js';
import type { RunningModelCall } from './running-model-call.js';

/** What the layers further out are in the middle of. */
export interface Surroundings {
  readonly compaction?: RunningCompaction | undefined;
  readonly call?: RunningModelCall | undefined;
}

/** Not kept in the OpenTelemetry context, which follows nothing in an app that only listens or only has metrics. */
export class Ambient {
  readonly #storage = new AsyncSlot<Surroundings>();
  readonly #owners: Owners;

  constructor(owners: Owners) {
    this.#owners = owners;
  }

  get current(): Surroundings {
    return this.#storage.getStore() ?? {};
  }

  get isInnerLayer(): boolean {
    const { call, compaction } = this.current;
    return Boolean(call?.isRunning || compaction?.isRunning);
  }

  within<Result>(change: Surroundings, work: () => Result): Result {
    return this.#storage.run({ ...this.current, ...change }, work);
  }

  /** The facts, with the conversation and the user that the app has named for them. */
  named<Facts extends Origin>(facts: Facts): Facts {
    return Object.assign({}, facts, this.#owners.ownerOf(facts, this.isInnerLayer));
  }
}
