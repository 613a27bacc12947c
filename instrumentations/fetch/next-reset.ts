// Whenever `next dev` has compiled something, it puts back the `fetch` that it found before `instrumentation.ts` ran, and
// then sets this flag to false: see `resetFetch` in next/dist/server/lib/router-server.js. Watching the flag leaves
// `fetch` a plain property, which test runners need in order to mock it.
const IS_PATCHED = Symbol.for('next-patch');

export function afterNextResetsFetch(listener: () => void): void {
  let isPatched: unknown = Reflect.get(globalThis, IS_PATCHED);
  Reflect.defineProperty(globalThis, IS_PATCHED, {
    configurable: true,
    get: () => isPatched,
    set(value) {
      isPatched = value;
      if (value === false) listener();
    },
  });
}
