import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { fileArchive } from '../../src/node/index.js';
import { newId, system, user } from '../core/messages.js';
import { exported, instrument } from '../support/telemetry.js';

function setUp(config = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'archive-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const archive = fileArchive(folder);
  return { archive, ...instrument({ archive, ...config }) };
}

test.each([42, null])('ids that are numbers, and a user of %s, are found again', async (userId) => {
  const { archive, compaction } = setUp();
  const ids = { conversationId: 7, userId } as never;
  await compaction.traceCompaction({ items: [user('No stairs')], ...(ids as object) }, async () => []);

  expect(await archive.search('stairs', ids)).toHaveLength(1);
  expect(await compaction.recall('stairs', ids)).toHaveLength(1);
  expect(await archive.deleteConversation(ids)).toBe(1);
});

test('the user of withConversation holds whichever id wins', async () => {
  const { compaction } = setUp();
  const conversationId = newId();
  for (const userId of ['ann', 'bob']) {
    const compact = () =>
      compaction.traceCompaction({ items: [user(`I am ${userId}`)], conversationId }, async () => []);
    await compaction.withConversation({ id: `chat of ${userId}`, userId }, compact);
  }

  expect(await compaction.recall('I am', { conversationId, userId: 'ann' })).toMatchObject([
    { item: user('I am ann') },
  ]);
});

test('an endless archiveTimeoutMs waits, and a dropped system message is kept', async () => {
  const { archive, compaction, records } = setUp({ archiveTimeoutMs: Infinity });
  await compaction.traceCompaction({ items: [system('Be brief'), user('Hello')] }, async () => []);

  expect(records).toMatchObject([{ warnings: ['instructions_lost', 'request_lost'], itemsRemoved: 1 }]);
  expect(await archive.search('brief')).toMatchObject([{ ref: records[0]?.archiveRef }]);
});

test('flush waits for a span that waits for the archive', async () => {
  const { compaction } = setUp();
  compaction.traceCompaction({ items: [user('Hello')], effect: 'view' }, () => []);

  expect(exported.spans()).toEqual([]);
  await compaction.flush();
  expect(exported.compactions()).toMatchObject([{ archive_ref: expect.any(String) }]);
});
