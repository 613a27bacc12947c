import { guard } from '../../base/guard.js';
import { type CallObserver, observeCall } from './observe.js';

type AnyFunction = (this: unknown, ...args: unknown[]) => unknown;

/** Looks at a call before it is made, and says how to watch it; `undefined` lets it pass. Guarded. */
export type CallPlan<Self = unknown, Args extends unknown[] = unknown[], Result = unknown> = (
  self: Self,
  args: Args,
) => CallObserver<Result> | undefined;

interface Patch {
  readonly target: WeakRef<object>;
  readonly name: PropertyKey;
}

interface PatchedMethod {
  readonly original: PropertyDescriptor | undefined;
  readonly wrapper: AnyFunction;
}

interface Loan {
  users: number;
  end(): void;
}

/** Makes one watched call, given its `this` and its arguments. */
export type Entrance = (handed: readonly unknown[], call: () => unknown) => unknown;

/** Wraps an SDK's functions so that no fault of ours reaches the host, and undoes it. */
export class Patcher {
  #active = false;
  readonly #methods = new WeakMap<object, Map<PropertyKey, PatchedMethod>>();
  readonly #prototypePatches: Patch[] = [];
  // A run that never settles never ends its loans, so only the app's object may keep one alive.
  readonly #loans = new WeakMap<object, Map<PropertyKey, Loan>>();
  readonly #openLoans = new Set<WeakRef<Loan>>();
  readonly #abandonedLoans = new FinalizationRegistry<WeakRef<Loan>>((entry) => this.#openLoans.delete(entry));
  readonly #wrappers = new WeakSet<object>();
  readonly #retired = new WeakSet<object>();
  readonly #enter: Entrance;

  constructor(enter: Entrance = (_, call) => call()) {
    this.#enter = enter;
  }

  /** Patches `target[name]` in place, once however often it is asked. Throws if there is no such method. */
  method<Self = unknown, Args extends unknown[] = unknown[], Result = unknown>(
    target: object,
    name: PropertyKey,
    plan: CallPlan<Self, Args, Result>,
  ): void {
    const patched = this.#methods.get(target) ?? new Map<PropertyKey, PatchedMethod>();
    if (patched.has(name)) return;
    const current: unknown = Reflect.get(target, name);
    if (typeof current !== 'function') throw new TypeError(`it has no method ${String(name)}`);

    const original = Object.getOwnPropertyDescriptor(target, name);
    // An inherited method is looked up on each call, so that a later patch of the parent still runs.
    const inherited: AnyFunction = function (...args) {
      return Reflect.get(Object.getPrototypeOf(target), name, this).apply(this, args);
    };
    const wrapper = this.#wrap(current as AnyFunction, original ? (current as AnyFunction) : inherited, plan);
    patched.set(name, { original, wrapper });
    this.#methods.set(target, patched);
    // Other objects come and go with requests: listing them would leak, and their wrappers go idle anyway.
    const isPrototype = Object.hasOwn(target, 'constructor');
    if (isPrototype) this.#prototypePatches.push({ target: new WeakRef(target), name });
    if (this.#active || !isPrototype) define(target, name, wrapper, original);
  }

  /**
   * As `method`, for an object of the app's: it is put back as it was once every borrower has called the function that
   * this returns. A class outlives its uses, so its patch stays until the instrumentation is turned off.
   */
  borrow<Self = unknown, Args extends unknown[] = unknown[], Result = unknown>(
    target: object,
    name: PropertyKey,
    plan: CallPlan<Self, Args, Result>,
  ): () => void {
    let loan = this.#loans.get(target)?.get(name);
    if (!loan) {
      const isPrototype = Object.hasOwn(target, 'constructor');
      if (!(this.#active || isPrototype) || this.#methods.get(target)?.has(name)) return () => {};
      const current: object = Reflect.get(target, name);
      this.method(target, name, plan);
      const patch = this.#methods.get(target)?.get(name) as PatchedMethod;
      // What the app keeps on its function, such as a mock's calls, stays within reach.
      Object.setPrototypeOf(patch.wrapper, current);
      if (isPrototype) return () => {};
      const loans = this.#loans.get(target) ?? new Map<PropertyKey, Loan>();
      loan = {
        users: 0,
        end: () => {
          if (loans.get(name) !== loan) return;
          loans.delete(name);
          this.#openLoans.delete(entry);
          this.#abandonedLoans.unregister(entry);
          this.#methods.get(target)?.delete(name);
          // Another library may have wrapped it since, and go on calling it.
          this.#retired.add(patch.wrapper);
          restore(target, name, patch);
        },
      };
      const entry = new WeakRef(loan);
      this.#loans.set(target, loans.set(name, loan));
      this.#openLoans.add(entry);
      this.#abandonedLoans.register(loan, entry, entry);
    }
    const shared = loan;
    shared.users++;
    return () => {
      if (--shared.users === 0) shared.end();
    };
  }

  /** A function that behaves as `original` and is watched while the instrumentation is on. Ours come back as they are. */
  wrap<Original extends (...args: never[]) => unknown, Self = unknown>(
    original: Original,
    plan: CallPlan<Self, Parameters<Original>, ReturnType<Original>>,
  ): Original {
    if (this.#wrappers.has(original)) return original;
    const callable = original as unknown as AnyFunction;
    return this.#wrap(callable, callable, plan) as unknown as Original;
  }

  /** Turns every wrapper on or off. One that another library has since wrapped stays in place, idle. */
  setActive(active: boolean): void {
    this.#active = active;
    if (!active) for (const entry of this.#openLoans) entry.deref()?.end();
    for (const { target: reference, name } of this.#prototypePatches) {
      const target = reference.deref();
      const patch = target && this.#methods.get(target)?.get(name);
      if (!target || !patch) continue;
      const current: unknown = Object.getOwnPropertyDescriptor(target, name)?.value;
      if (active && current === patch.original?.value) define(target, name, patch.wrapper, patch.original);
      if (!active) restore(target, name, patch);
    }
  }

  #wrap<Self, Args extends unknown[], Result>(
    lookalike: AnyFunction,
    original: AnyFunction,
    plan: CallPlan<Self, Args, Result>,
  ): AnyFunction {
    const isActive = (): boolean => this.#active && !this.#retired.has(wrapper);
    const watch = (self: unknown, args: unknown[]): unknown => {
      const observer = guard(() => plan(self as Self, args as Args));
      if (!observer) return original.apply(self, args);
      const receiver = observer.receiver ?? self;
      return observeCall(() => original.apply(receiver, (observer.args ?? args) as unknown[]) as Result, observer);
    };
    const enter = this.#enter;
    const wrapper: AnyFunction = function (...args) {
      return isActive() ? enter([...args, this], () => watch(this, args)) : original.apply(this, args);
    };
    Object.defineProperties(wrapper, {
      name: { value: lookalike.name, configurable: true },
      length: { value: lookalike.length, configurable: true },
    });
    this.#wrappers.add(wrapper);
    return wrapper;
  }
}

function restore(target: object, name: PropertyKey, { original, wrapper }: PatchedMethod): void {
  if (Object.getOwnPropertyDescriptor(target, name)?.value !== wrapper) return;
  if (original) Reflect.defineProperty(target, name, original);
  else Reflect.deleteProperty(target, name);
}

function define(target: object, name: PropertyKey, value: AnyFunction, like: PropertyDescriptor | undefined): void {
  Object.defineProperty(target, name, {
    value,
    configurable: true,
    writable: true,
    enumerable: like?.enumerable ?? false,
  });
}
