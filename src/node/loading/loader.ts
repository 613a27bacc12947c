import type { Adapter, ModuleExports } from '../../observer/adapter.js';

/** What the core does with the modules that the hooks find. */
export interface Loader {
  /** Whether any instance is on. */
  readonly isEnabled: boolean;
  /** Whether `fetch` is watched. */
  readonly infers: boolean;
  /** Whether any model call or compactor has been seen. */
  readonly hasObserved: boolean;
  /** Whether a hook or the user has handed this SDK over. */
  hasReached(adapter: Adapter): boolean;
  /** Whether the user expects this SDK's compactions to be reported. */
  isWanted(adapter: Adapter): boolean;
  /** Never throws, and may be handed the same module again. Returns replacements for exported functions. */
  patch(adapter: Adapter, exports: ModuleExports): ModuleExports | undefined;
  /** The app has loaded a version that is too old to patch. */
  passOver(adapter: Adapter): void;
  /** Tells the user, once per message. */
  cannotInstrument(message: string, isExiting?: boolean): void;
}

/**
 * One of the targets has loaded, from the package in `folder` if that is known. Returns replacements for its exports.
 */
export type OnModule = (
  exports: ModuleExports,
  target: string,
  folder: string | undefined,
) => ModuleExports | undefined;
