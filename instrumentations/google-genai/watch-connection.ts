import { AsyncLocalStorage } from 'node:async_hooks';
import type { ContextWindowCompressionConfig, LiveCallbacks, LiveServerMessage } from '@google/genai';
import { type AdapterKit, type CompactionFacts, readUsage } from '../../src/observer/index.js';
import { SlidingWindow } from './window.js';

/** Callbacks that behave as the user's, and report the compressions that the messages show. */
export function watchConnection(
  callbacks: LiveCallbacks,
  compression: ContextWindowCompressionConfig,
  { patcher, reporter }: AdapterKit,
): LiveCallbacks {
  const window = new SlidingWindow(compression);
  reporter.beginRun(window);
  const origin = { framework: 'google_genai', thread: window } as const;
  // Two connections in one named conversation have a context each, and only this tells them apart.
  const handle = crypto.randomUUID();
  const facts: CompactionFacts = {
    ...origin,
    follows: handle,
    trigger: 'token_threshold',
    tokenThreshold: window.triggerTokens,
    strategy: 'truncate',
    effect: 'write',
    inferred: true,
  };
  let hasCompressedInTurn = false;

  // The conversation and the parent span are those in which the app connected.
  const report = AsyncLocalStorage.bind((message: LiveServerMessage): undefined => {
    const providerTokens = window.read(message);
    if (providerTokens) {
      hasCompressedInTurn = true;
      reporter.evaluate({ ...facts, providerTokens }).apply();
      // The turn that shows the drop is the first on the shorter context.
      reporter.modelCall(origin).replied({ usage: readUsage(message.usageMetadata), handle });
    }
    if (!message.serverContent?.turnComplete) return;
    if (!hasCompressedInTurn) reporter.evaluate(facts).decline();
    hasCompressedInTurn = false;
  });

  // Looked up on each use, since an app may replace one later, and given the `this` that the SDK would give it.
  const forward = (name: keyof LiveCallbacks) =>
    function (this: unknown, ...args: unknown[]): unknown {
      const callback = callbacks[name];
      return callback && Reflect.apply(callback, this === standIn ? callbacks : this, args);
    };
  const standIn: LiveCallbacks = {
    onmessage: patcher.wrap(forward('onmessage'), (_, [message]) => report(message as LiveServerMessage)),
    onopen: forward('onopen'),
    onerror: forward('onerror'),
    onclose: forward('onclose'),
  };
  return standIn;
}
