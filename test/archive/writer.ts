// A process of its own that compacts into the folder given, and prints each record.
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { CompactionInstrumentation, fileArchive } from '../../src/node/index.js';

const [dir, mode] = process.argv.slice(2);
const compaction = new CompactionInstrumentation({
  archive: fileArchive(dir),
  archiveTimeoutMs: 100_000,
  onCompaction: ({ archiveRef, warnings }) => console.log(JSON.stringify({ archiveRef, warnings })),
});
const compact = (content: string, count = 1) =>
  compaction.traceCompaction(
    { items: Array.from({ length: count }, () => ({ role: 'user', content })), conversationId: 'shared' },
    async () => [],
  );

function dieInMidWrite() {
  const temporary = readdirSync(dir, { recursive: true, encoding: 'utf8' }).find((name) => name.endsWith('.tmp'));
  if (temporary && statSync(join(dir, temporary)).size > 0) process.kill(process.pid, 'SIGKILL');
  setImmediate(dieInMidWrite);
}

if (mode === 'many')
  await Promise.all(Array.from({ length: 25 }, (_, index) => compact(`fact ${process.pid} ${index}`)));
else {
  await compact('a finished fact');
  if (mode === 'killed') dieInMidWrite();
  await compact('an unfinished fact '.repeat(10_000), 30);
}
