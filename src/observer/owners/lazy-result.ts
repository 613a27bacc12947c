type Method = (this: unknown, ...args: unknown[]) => unknown;

/** Takes one step of an iterator, and returns what `step` does. */
export type TakeStep = (step: () => unknown) => unknown;

/** An object that is returned again belongs to its latest caller. */
const takers = new WeakMap<object, TakeStep>();

const has = (value: unknown, name: PropertyKey): boolean => typeof Reflect.get(Object(value), name) === 'function';

const isIterator = (value: unknown): boolean =>
  has(value, 'next') && (has(value, Symbol.asyncIterator) || has(value, Symbol.iterator));

/** Whether work may go on after this has been returned: a generator, a stream, a tool runner. */
export const isLazy = (value: unknown): value is object => isIterator(value) || has(value, Symbol.asyncIterator);

/** A generator runs in the context of its reader. This hands each step to `take`, in place, so that all else survives. */
export function routeSteps(source: object, take: TakeStep, isOwnIterator = isIterator(source)): void {
  const isRouted = takers.has(source);
  takers.set(source, take);
  if (isRouted) return;
  const taker = (): TakeStep => takers.get(source) ?? take;
  const replace = (name: PropertyKey, call: (original: () => unknown) => unknown): void => {
    const original: unknown = Reflect.get(source, name);
    if (typeof original !== 'function') return;
    const value: Method = function (...args) {
      return call(() => original.apply(this, args));
    };
    const enumerable = Object.getOwnPropertyDescriptor(source, name)?.enumerable ?? false;
    Reflect.defineProperty(source, name, { value, enumerable, configurable: true, writable: true });
  };

  if (isOwnIterator) for (const name of ['next', 'return', 'throw']) replace(name, (step) => taker()(step));
  else
    replace(Symbol.asyncIterator, (open) => {
      const iterator = open();
      routeSteps(Object(iterator), taker(), true);
      return iterator;
    });
}
