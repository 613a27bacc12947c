/** Taken at load, so that a test's fake timers do not hold it up. */
export const nextTurn: (work: () => unknown) => unknown = globalThis.setImmediate ?? setTimeout;
