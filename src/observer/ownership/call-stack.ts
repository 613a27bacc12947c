import type { Claim } from './claim.js';

const MAX_FRAMES = 100;

const frameNameOf = (claim: Claim): string => `withConversation#${claim.openedAt}`;

/** Settles as `promise` does, from a function that V8 names in the async stack of all that `promise` waits for. */
export function awaitAs<Value>(
  claim: Claim,
  promise: Promise<Value>,
  settled: (value?: Value) => void,
): Promise<Value> {
  const name = frameNameOf(claim);
  const named = {
    async [name](): Promise<Value> {
      let value: Value | undefined;
      try {
        value = await promise;
        return value;
      } finally {
        settled(value);
      }
    },
  };
  return (named[name] as () => Promise<Value>)();
}

/**
 * Whether the running code may be what `claim` waits for. A job that a queue has started is awaited by its own caller,
 * not by the one whose context it runs in. An SDK's helper, such as a tool runner, hides who waits for it.
 */
export function mayBeAwaitedBy(claim: Claim, sdks: readonly string[]): boolean {
  const name = frameNameOf(claim);
  const sites = callSites();
  if (sites.some((site) => site.getFunctionName() === name)) return true;
  const files = sites.map((site) => site.getFileName()?.replaceAll('\\', '/'));
  const outermost = files.findLast((file) => file && !file.startsWith('node:'));
  return sdks.some((sdk) => outermost?.includes(`/node_modules/${sdk}/`));
}

/** https://v8.dev/docs/stack-trace-api */
function callSites(): NodeJS.CallSite[] {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Error.stackTraceLimit = MAX_FRAMES;
    Error.prepareStackTrace = (_, sites) => sites;
    const { stack } = new Error();
    return Array.isArray(stack) ? stack : [];
  } finally {
    Error.prepareStackTrace = prepareStackTrace;
    Error.stackTraceLimit = stackTraceLimit;
  }
}
