// Compactions that come faster than the disk takes them, as those of a window do.
import { expect, test, vi } from 'vitest';
import { diskStorage } from '../../src/node/archive/disk.js';
import { ArchiveReader } from '../../src/node/archive/reader.js';
import { storedArchive } from '../../src/node/archive/stored-archive.js';
import { entryOf, scratch } from './support.js';

const WINDOW = 5;
const windowAfter = (step: number) => Array.from({ length: WINDOW }, (_, at) => `message ${step + 1 + at}`);

function slide(archive, steps: number, from = 0) {
  return Array.from({ length: steps }, (_, at) => {
    const step = from + at;
    const lost = `message ${step}`;
    const items = windowAfter(step).map((text) => ({ type: 'user_message', text }));
    const entry = entryOf([lost], { compactionId: `step-${step}`, previousId: step ? `step-${step - 1}` : undefined });
    return archive.write(entry, { startedAt: Date.now(), context: { items, isPartial: false, lostTexts: [lost] } });
  });
}

test('every context can be put together again, though few are written', async () => {
  const { dir, files } = scratch();
  const storage = diskStorage(dir);
  const write = vi.spyOn(storage, 'write');
  const archive = storedArchive(storage, {});
  await Promise.all(slide(archive, 100));
  await Promise.all(slide(archive, 3, 100));

  const contexts = [];
  for await (const compactions of new ArchiveReader(storage).byOwner())
    contexts.push(...compactions.map(({ context, gap }) => gap ?? context.map(({ text }) => text).sort()));
  expect(contexts).toEqual(Array.from({ length: 103 }, (_, step) => windowAfter(step).sort()));
  expect(files('.kept')).toHaveLength(1);
  expect(write.mock.calls.filter(([path]) => path.endsWith('.kept')).length).toBeLessThan(5);
});

test('what was handed on in memory does not outlast a deletion by another process', async () => {
  const { dir, archive, files } = scratch();
  const storage = diskStorage(dir);
  const own = storedArchive(storage, {});
  const { inTurn } = storage;
  let [turns, later] = [0, []];
  storage.inTurn = async (work, turn) => {
    if (++turns === 3) {
      await archive.deleteConversation({ conversationId: 'chat' });
      await new Promise((resolve) => setTimeout(resolve, 20));
      later = [own.write(entryOf(['new'], { previousId: 'step-2' }), { context: { items: [], lostTexts: ['new'] } })];
    }
    return inTurn(work, turn);
  };
  await Promise.all(slide(own, 3));
  await Promise.all(later);

  expect(files()).toHaveLength(1);
  expect(files('.kept')).toEqual([]);
});

test('a storage that has stalled is refused more than it could ever catch up with', async () => {
  const storage = { ...diskStorage(scratch().dir), inTurn: () => new Promise(() => {}) };
  const archive = storedArchive(storage, {});
  slide(archive, 4096);

  await expect(slide(archive, 1, 4096)[0]).rejects.toThrow('4096 entries are waiting');
});
