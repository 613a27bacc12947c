import { type Adapter, entryOf } from '../../observer/adapter.js';
import type { Loader } from './loader.js';

const remedy = (entry: string): string =>
  'Start Node with --import otel-compaction/register or, in a bundle or a test runner, call ' +
  `manuallyInstrument(${entry}).`;

/**
 * An SDK that no module hook reached is still seen at `fetch`, unless inference is off or the SDK talks over something
 * else. Only at exit is it certain that it will not be reached.
 */
export function warnOfUnseen(adapters: readonly Adapter[], loader: Loader): void {
  if (!loader.isEnabled) return;
  if (!loader.infers && !loader.hasObserved)
    loader.cannotInstrument(
      `infer is false, and no SDK reported a model call or a compaction. If the app made any, they went unseen. ${remedy('sdk')}`,
      true,
    );
  for (const adapter of adapters) {
    const cause = !loader.hasReached(adapter) && whyItMatters(adapter, loader);
    if (cause)
      loader.cannotInstrument(`${cause} no module hook saw it. ${remedy(`await import('${entryOf(adapter)}')`)}`, true);
  }
}

function whyItMatters(adapter: Adapter, loader: Loader): string | undefined {
  if (adapter.wasUsed?.()) return `The app used the ${adapter.name}, but`;
  if (adapter.optIn && loader.isWanted(adapter))
    return `${adapter.optIn} is on, but if the app loaded ${adapter.name},`;
  return undefined;
}
