// An app under `record` cannot await its archive before `process.exit()`. So it leaves the entries that are still being
// written in the run's folder, and the command stores them.

import { defined } from '../../base/defined.js';
import { guard } from '../../base/guard.js';
import type { Archive, ArchiveEntry, WriteOptions } from '../../model/archive.js';
import { publicRefOf } from '../../node/archive/layout.js';
import { type HandsOver, TAKE_UNWRITTEN, type Unwritten } from '../../node/archive/unwritten.js';
import type { Recorder } from './recorder.js';
import type { RunOutput } from './run-output.js';

type Unstored = readonly [entry: ArchiveEntry, options: Pick<WriteOptions, 'context'> & Unwritten];

export interface HandedOver {
  readonly unstored: Unstored;
  /** Its span's draft says that the archive failed. These lines take its place once the entry is stored. */
  readonly draft?: { readonly path: string; readonly lines: string };
}

export function handingOverAtExit(archive: Archive, output: RunOutput, recorder: Recorder): Archive {
  const pending = new Set<Unstored>();
  const handedOver = ([entry, options]: Unstored): HandedOver => {
    const unstored: Unstored = [entry, { ...options, ...(archive as Archive & HandsOver)[TAKE_UNWRITTEN](entry) }];
    const stored = recorder.onceArchived(entry.compactionId, publicRefOf(entry));
    const path = stored && output.pathOfDraft(stored.span);
    return path ? { unstored, draft: { path, lines: stored.lines } } : { unstored };
  };
  const handOver = (): void => {
    if (pending.size > 0) output.handOver(JSON.stringify([...pending].map(handedOver)));
  };
  process.on('exit', () => guard(handOver));
  return {
    ...archive,
    write(entry, options) {
      const unstored: Unstored = [entry, defined({ context: options.context })];
      pending.add(unstored);
      return archive.write(entry, options).finally(() => pending.delete(unstored));
    },
  };
}
