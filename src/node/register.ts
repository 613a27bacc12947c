import { pathToFileURL } from 'node:url';
import { guard } from '../base/guard.js';
import { adapters } from './adapters.js';
import { CompactionInstrumentation } from './index.js';
import { installLoaderHook, isLoaderThread } from './loading/loader-hook.js';
import { targetsOf } from './loading/targets.js';

const REGISTERED = Symbol.for('otel-compaction.registered');

function register(): CompactionInstrumentation {
  if (isLoaderThread()) return new CompactionInstrumentation({ enabled: false });
  const targets = targetsOf(adapters);
  // If this fails, the SDKs are still seen at `fetch`.
  guard(() =>
    installLoaderHook(targets, new URL('loading/async-hook.js', import.meta.url ?? pathToFileURL(__filename))),
  );
  return new CompactionInstrumentation();
}

// Global, so that the ESM and the CommonJS copy of this entry register once between them.
const holder = globalThis as { [REGISTERED]?: CompactionInstrumentation };
holder[REGISTERED] ??= register();

/** The instance that this entry turned on. */
export const compaction: CompactionInstrumentation = holder[REGISTERED];
