import { watchFetch } from '../../../instrumentations/fetch/index.js';
import { guard } from '../../base/guard.js';
import type { AdapterKit } from '../../observer/adapter.js';
import { watchHttp } from './http.js';
import { wireKitOf } from './kit.js';
import { watchUndici } from './undici.js';

let stopUndici: (() => void) | undefined;

/** Watches every way in which a process sends HTTP/1. It may be called again. The patcher undoes its own patches. */
export function watchTransports({ patcher, reporter }: AdapterKit): void {
  const kit = { patcher, ...wireKitOf(reporter) };
  guard(() => watchFetch(kit));
  guard(() => watchHttp(kit));
  stopUndici ??= guard(() => watchUndici(kit));
}

export function stopTransports(): void {
  stopUndici?.();
  stopUndici = undefined;
}
