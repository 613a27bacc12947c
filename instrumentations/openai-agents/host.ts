// The app's own sessions, models and providers are first seen when they are handed to a run.

import type { CallObserver, Patcher } from '../../src/observer/index.js';
import type { Activity } from './activity.js';

/** The object that defines a method: its class, unless the target is a plain object. */
export function ownerOf(target: object, method: string): object | undefined {
  let owner: object | null = target;
  while (owner && !Object.hasOwn(owner, method)) owner = Object.getPrototypeOf(owner);
  return owner ?? undefined;
}

/** Watches a method, if it is there and can be wrapped. A plain object gets its own back when `run` ends. */
export function watchMethod<Self extends object>(
  patcher: Patcher,
  run: Activity | undefined,
  target: object,
  method: string,
  plan: (self: Self, args: unknown[]) => CallObserver | undefined,
): void {
  const owner = ownerOf(target, method);
  if (!owner || typeof Reflect.get(owner, method) !== 'function' || Object.isSealed(owner)) return;
  // An override that calls `super` is one call, not two.
  const giveBack = patcher.borrow<Self>(owner, method, (self, args) =>
    ownerOf(self, method) === owner ? plan(self, args) : undefined,
  );
  if (run?.borrowed) run.borrowed.push(giveBack);
  else giveBack();
}
