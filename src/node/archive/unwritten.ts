// What the earlier compactions of a history kept may be only in memory while a later one waits to be written. A process that
// exits then must hand it over with that entry.

import type { ArchiveEntry } from '../../model/archive.js';
import type { Change } from './kept.js';

/** Global, since the command line and the app each have a copy of this package. */
export const TAKE_UNWRITTEN = Symbol.for('otel-compaction.take-unwritten');

/** An option of the write that stores the entry in its place. */
export interface Unwritten {
  readonly unwritten?: readonly Change[] | undefined;
}

export interface HandsOver {
  [TAKE_UNWRITTEN](entry: ArchiveEntry): Unwritten;
}
