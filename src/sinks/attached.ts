import { PACKAGE_NAME, PACKAGE_VERSION } from '../base/version.js';
import type { Sink } from './sink.js';

/** Global and versioned like the observer, whichever copy of this package made that. */
const KEY = Symbol.for(`${PACKAGE_NAME}@${PACKAGE_VERSION}.sink`);

/** The sink that was added from outside the app, as the `record` command adds its recorder. */
export const attachedSink = (): Sink | undefined => (globalThis as { [KEY]?: Sink })[KEY];

/** Does nothing if there is one already. */
export function attachSink(sink: Sink): void {
  if (!attachedSink()) Object.defineProperty(globalThis, KEY, { value: sink });
}
