// Why a folder has no archive. One is made only when a compaction has something to put in it.

import { lastRun } from '../otlp/files.js';
import { readSignals } from '../otlp/read.js';
import { recordingsIn } from '../record/run-folder.js';
import { SEE_LIMITS } from '../report/format.js';
import type { Compaction } from '../report/model.js';
import { readCompaction } from '../report/read-compaction.js';

const HOW_TO_KEEP =
  'Keep one with "otel-compaction record --archive -- node app.js" or "otel-compaction import --archive", or give --dir the folder that the app passes to fileArchive.';

/** Rejects if there is no recording, or none that can be read whole. */
async function compactionsRecordedIn(dir: string): Promise<Compaction[]> {
  const compactions: Compaction[] = [];
  const files = recordingsIn(await lastRun(dir));
  if (files.length === 0) return [];
  const { isIncomplete } = await readSignals(files, (signal) => {
    const compaction = signal.kind === 'span' ? readCompaction(signal)?.compaction : undefined;
    if (compaction?.outcome === 'applied') compactions.push(compaction);
  });
  if (isIncomplete) throw new Error('The recording is damaged.');
  return compactions;
}

export async function whyNoArchive(dir: string): Promise<string> {
  const compactions = await compactionsRecordedIn(dir).catch(() => undefined);
  if (!compactions || compactions.some(({ itemsRemoved, itemsModified }) => itemsRemoved || itemsModified))
    return `There is no archive in ${dir}. ${HOW_TO_KEEP}`;
  const cause =
    compactions.length > 0 ? 'no compaction shows an item that it removed.' : `no compaction was seen. ${SEE_LIMITS}`;
  return `There was nothing to archive in ${dir}: in its last recording, ${cause}`;
}
