// An app under `record` cannot await its archive before `process.exit()`. So it leaves the entries that are still being
// written in the run's folder, and the command stores them.

import { defined } from '../../base/defined.js';
import { guard } from '../../base/guard.js';
import type { Archive, ArchiveEntry, WriteOptions } from '../../model/archive.js';
import { publicRefOf } from '../../node/archive/layout.js';
import type { Recorder } from './recorder.js';
import type { RunOutput } from './run-output.js';

export type Unstored = readonly [entry: ArchiveEntry, options: Pick<WriteOptions, 'context'>];

export function handingOverAtExit(archive: Archive, output: RunOutput, recorder: Recorder): Archive {
  const pending = new Set<Unstored>();
  const handOver = (): void => {
    if (pending.size === 0 || !output.handOver(JSON.stringify([...pending]))) return;
    for (const [entry] of pending) recorder.assumeArchived(entry.compactionId, publicRefOf(entry));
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
