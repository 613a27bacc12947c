import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { guard } from '../../base/guard.js';
import { PACKAGE_NAME } from '../../base/version.js';
import type { Adapter } from '../../observer/adapter.js';
import { compiledScripts } from './compiled-scripts.js';
import type { Loader } from './loader.js';
import { ownRequire } from './own-require.js';
import { entryOf, packageFolder, packageOf } from './packages.js';

/** Long enough for an import under way to finish, and for start-up code to get to `manuallyInstrument`. */
const GRACE_MS = 10_000;

interface Sightings {
  /** The names of the adapters whose SDK the ESM hook has seen, or the user has handed over. */
  readonly reached: Set<string>;
  /** Those whose CommonJS copy was seen, which says nothing of the ESM one. */
  readonly required: Set<string>;
  /** The scripts from before our loader hook. Once that is in place, no other can get past it. */
  beforeHook?: readonly string[];
}

const SIGHTINGS = Symbol.for('otel-compaction.sightings');

/** Global, since the ESM and the CommonJS copy of this package can both be loaded. */
function sightings(): Sightings {
  const holder = globalThis as { [SIGHTINGS]?: Sightings };
  holder[SIGHTINGS] ??= { reached: new Set(), required: new Set() };
  return holder[SIGHTINGS];
}

export function noteReached(adapter: Adapter): void {
  sightings().reached.add(adapter.name);
}

export function noteRequired(adapter: Adapter): void {
  sightings().required.add(adapter.name);
}

/** The app holds functions of this SDK that could not be replaced, unless it hands the module over or loads it again. */
export function noteOutOfReach(adapter: Adapter): void {
  sightings().required.delete(adapter.name);
}

/** Listing scripts is cheap this early, and spares the later look at a fully loaded app. */
export function noteLoaderHook(): void {
  sightings().beforeHook ??= isFirstImport() ? [] : packageScripts();
}

/** Whether the register entry is the first ES module that Node was told to load, so that none can have come before. */
function isFirstImport(): boolean {
  const flags = [process.env.NODE_OPTIONS, ...process.execArgv].join(' ');
  return /--import[= ](\S+)/.exec(flags)?.[1] === `${PACKAGE_NAME}/register`;
}

/** Says so when the app has loaded an SDK that we never got to see: soon after start-up, or else on exit. */
export function watchForMissedSdks(adapters: readonly Adapter[], loader: Loader): void {
  const told = new Set<Adapter>();
  const isExplained = (adapter: Adapter): boolean =>
    adapters.some((other) => (!isUnreached(other) || wasRequired(other)) && other.loads?.includes(entryOf(adapter)));
  const untold = (): Adapter[] =>
    loader.isEnabled
      ? adapters.filter((adapter) => !told.has(adapter) && loader.isWanted(adapter) && !isExplained(adapter))
      : [];
  const tell = (missed: readonly Adapter[], isExiting: boolean): void => {
    for (const adapter of missed.filter(isUnreached)) {
      told.add(adapter);
      loader.cannotInstrument(
        `${adapter.name} was loaded where no module hook saw it, so its compactions are not reported. Start Node ` +
          'with --import otel-compaction/register or, in a bundle or a test runner, call ' +
          `manuallyInstrument(await import('${entryOf(adapter)}')).`,
        isExiting,
      );
    }
  };
  const afterGrace = (work: () => void): void => void setTimeout(() => guard(work), GRACE_MS).unref();

  afterGrace(() => {
    const suspects = findMissed(untold());
    if (suspects.length > 0) afterGrace(() => tell(suspects, false));
  });
  process.once('exit', () => guard(() => tell(findMissed(untold()), true)));
}

function findMissed(adapters: readonly Adapter[]): Adapter[] {
  let scripts = sightings().beforeHook;
  const isCompiled = (adapter: Adapter): boolean => {
    // Listing a large app's scripts takes a noticeable moment, which an app without the SDK must not pay.
    if (!scripts && !isInstalled(packageOf(entryOf(adapter)))) return false;
    scripts ??= packageScripts();
    const packageNames = adapter.modules.map(packageOf);
    const own = scripts.filter((script) => packageNames.some((name) => packageFolder(script, name)));
    return own.some((script) => !wasRequired(adapter) || !isRequired(script));
  };
  return adapters
    .filter(isUnreached)
    .filter((adapter) => (!wasRequired(adapter) && adapter.isLoaded?.()) || isCompiled(adapter));
}

const wasRequired = (adapter: Adapter): boolean => sightings().required.has(adapter.name);

/** An app whose entry is CommonJS is spared the search for a second copy. */
const isUnreached = (adapter: Adapter): boolean =>
  !sightings().reached.has(adapter.name) && !(wasRequired(adapter) && ownRequire().main);

const isRequired = (script: string): boolean =>
  (script.startsWith('file:') ? fileURLToPath(script) : script) in ownRequire().cache;

const packageScripts = (): string[] => guard(compiledScripts)?.filter((url) => url.includes('node_modules')) ?? [];

/** We are installed in the app, so its packages resolve from here. */
const isInstalled = (packageName: string): boolean =>
  (ownRequire().resolve.paths(packageName) ?? []).some((modules) => existsSync(join(modules, packageName)));
