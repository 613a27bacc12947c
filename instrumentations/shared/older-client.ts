import type { AdapterKit } from '../../src/observer/index.js';
import { planFetch } from '../fetch/index.js';

/** A version that never compacted may send with `node-fetch`, or with the app's own `fetch`, past the global one. */
export function watchOlderClient(
  { prototype }: { readonly prototype: object },
  { patcher, reporter }: AdapterKit,
): void {
  patcher.method(prototype, 'fetchWithTimeout', (_, args) => planFetch(reporter, args));
}
