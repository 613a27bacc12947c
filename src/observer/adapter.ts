import type { Patcher } from './patching/patcher.js';
import type { Reporter } from './reporter.js';

export type ModuleExports = Readonly<Record<string, unknown>>;

export interface AdapterKit {
  readonly patcher: Patcher;
  readonly reporter: Reporter;
}

/** All that the core knows of an SDK. An adapter imports the SDK's types only, never its code. */
export interface Adapter {
  /** The SDK as its users call it, for messages. */
  readonly name: string;
  /** The package that users install and import, where that is not the first of `modules`. */
  readonly entry?: string;
  /** The specifiers whose exports `patch` is handed when the app loads them. */
  readonly modules: readonly string[];
  /**
   * Files, as `package/path`, whose exports `patch` is handed too, by whatever specifier they are loaded. Naming the one
   * that defines a class reaches every subpath and every other package that builds on it.
   */
  readonly files?: readonly string[];
  /** An older version of those modules' packages is not patched. Of any other, `patch` judges the shape. */
  readonly oldestVersion: string;
  /** What else the user of an older version can do, for the message that says to upgrade. */
  readonly withoutUpgrading?: string;
  /** The option without which it reports nothing. An app that has not set it hears no warning about this SDK. */
  readonly optIn?: Parameters<Reporter['option']>[0];
  /** For an SDK whose requests leave from another process: whether the app has used it. If no hook reached it, the user is told. */
  wasUsed?(): boolean;
  /** Whether a module handed to `manuallyInstrument` belongs to this SDK. */
  recognizes(exports: ModuleExports): boolean;
  /**
   * Patches classes in place, and returns wrappers for exported functions by name. It may be handed the same classes
   * again, or another copy of the SDK. If it throws, the user is told that the SDK has changed shape.
   */
  patch(exports: ModuleExports, kit: AdapterKit): ModuleExports | undefined;
}

export const entryOf = (adapter: Adapter): string => adapter.entry ?? adapter.modules[0] ?? adapter.name;
