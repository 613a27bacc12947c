import type { Adapter } from '../../observer/adapter.js';

/** The modules that a hook is to report. */
export interface Targets {
  readonly specifiers: readonly string[];
  /** As `package/path`. They match by whatever specifier they are loaded. */
  readonly files: readonly string[];
}

export const targetsOf = (adapters: readonly Adapter[]): Targets => ({
  specifiers: adapters.flatMap((adapter) => adapter.modules),
  files: adapters.flatMap((adapter) => adapter.files ?? []),
});
