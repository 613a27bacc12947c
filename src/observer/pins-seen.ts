import { diag } from '@opentelemetry/api';
import { guard } from '../base/guard.js';
import { PACKAGE_NAME } from '../base/version.js';
import { hashOfPin } from '../engine/judge/pins.js';
import type { Pin } from '../model/config.js';
import type { Hash } from '../model/manifest.js';
import { emit } from '../sinks/dispatch.js';
import type { Instances } from '../sinks/instances.js';

/** A function may give each conversation pins of its own. Later ones are still checked, but not followed here. */
const MAX_PINS = 1024;

export const PIN_UNCHECKED =
  'A pin may have been lost, and no warning can tell: the context has an encrypted summary or an `item_reference`, which ' +
  'may hold it. Keep such text in the instructions. With references, `lost` can tell from an archive.';

/** Which pins have ever matched. One that never has checks nothing, and its silence would read as "kept". */
export class PinsSeen {
  readonly #states = new Map<Hash, 'sought' | 'warned' | 'matched'>();

  note(instances: Instances, pin: Pin, isMatched: boolean): void {
    const hash = hashOfPin(pin);
    const state = this.#states.get(hash);
    if (state === 'matched' || (state ? !isMatched : this.#states.size >= MAX_PINS)) return;
    this.#states.set(hash, isMatched ? 'matched' : 'sought');
    emit(instances, { type: 'pin', pin: String(pin), isMatched });
  }

  /** At a compaction, which is when a pin is relied on. */
  warnOfUnmatched(pins: readonly Pin[]): void {
    for (const pin of pins) {
      if (this.#states.get(hashOfPin(pin)) !== 'sought') continue;
      this.#states.set(hashOfPin(pin), 'warned');
      guard(() => diag.warn(`${PACKAGE_NAME}: the pin "${pin}" has matched nothing so far, so it checks nothing.`));
    }
  }

  clear(): void {
    this.#states.clear();
  }
}
