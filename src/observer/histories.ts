import type { CountTokens } from '../analysis/digest.js';
import { estimateTokens } from '../analysis/tokens/estimate.js';
import { now } from '../base/clock.js';
import { guard } from '../base/guard.js';
import { DEFAULT_MAX_STATE_BYTES, MemoryStore } from '../conversation/memory-store.js';
import type { Environment } from '../conversation/observation.js';
import type { StateStore } from '../conversation/store.js';
import type { Manifest } from '../model/manifest.js';
import type { Instances } from '../sinks/instances.js';

/** The manifests of this process, and the runs and connections that are on them. */
export class Histories {
  readonly #instances: () => Instances;
  readonly #byThread = new WeakMap<object, string>();
  #store = new MemoryStore();

  constructor(instances: () => Instances) {
    this.#instances = instances;
  }

  /** Another cap starts an empty store. */
  get store(): StateStore {
    const cap = this.#instances().option('maxStateBytes');
    const maxBytes = typeof cap === 'number' && cap >= 1 && cap < Infinity ? cap : DEFAULT_MAX_STATE_BYTES;
    if (this.#store.maxBytes !== maxBytes) this.#store = new MemoryStore(maxBytes);
    return this.#store;
  }

  clear(): void {
    this.#store = new MemoryStore(this.#store.maxBytes);
  }

  boundTo(thread: object | undefined): string | undefined {
    return thread && this.#byThread.get(thread);
  }

  save(manifest: Manifest, thread: object | undefined, shown?: readonly number[]): void {
    this.store.save(manifest, shown);
    if (thread) this.#byThread.set(thread, manifest.id);
  }
}

export function checked(countTokens: CountTokens): CountTokens {
  return (text) => {
    const tokens = countTokens(text);
    if (Number.isFinite(tokens) && tokens >= 0) return tokens;
    throw new TypeError('countTokens must return a number that is not negative');
  };
}

export function environmentOf(instances: Instances): Environment {
  const own = instances.option('countTokens');
  return {
    now: now(),
    newId: () => crypto.randomUUID(),
    // Sizes are kept from call to call, so an estimate cannot stand in for one that failed.
    countTokens: own ? (text) => guard(() => checked(own)(text)) ?? Number.NaN : estimateTokens,
    tokensSource: own ? 'tokenizer' : 'estimate',
  };
}
