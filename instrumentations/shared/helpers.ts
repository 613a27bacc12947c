import type { AdapterKit } from '../../src/observer/index.js';

/** These make their requests later, from a copy of the messages. The core notes whose messages a patched call is handed. */
export function watchHelpers(prototype: object, names: readonly string[], { patcher }: AdapterKit): void {
  for (const name of names) if (name in prototype) patcher.method(prototype, name, () => undefined);
}
