// What is particular to S3: keys, rights, and a server that fails.

import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { ListBucketsCommand } from '@aws-sdk/client-s3';
import { trace } from '@opentelemetry/api';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { fileArchive } from '../../src/node/index.js';
import { s3Archive } from '../../src/node/s3.js';
import { entryOf } from '../archive/support.js';
import { newId, user } from '../core/messages.js';
import { exported, instrument } from '../support/telemetry.js';
import { hasNoMinio, useMinio } from './minio.js';

const CHAT = { conversationId: 'chat' };
const WITHOUT_VERSIONS = ['s3:GetObject', 's3:PutObject', 's3:DeleteObject', 's3:ListBucket'];
const signal = new AbortController().signal;
const client = { send() {} };

test.each([
  [undefined, 'options must be an object'],
  [{ bucket: 'b' }, 'needs a client'],
  [{ client }, 'needs the name of a bucket'],
  [{ client, bucket: 's3://b/agents' }, 'needs the name of a bucket'],
  [{ client, bucket: 'b', prefix: 7 }, 'must be a string'],
  [{ client, bucket: 'b', prefix: 'a/../b' }, '".."'],
  [{ client, bucket: 'b', prefix: 'a\nb' }, 'no control character'],
  [{ client, bucket: 'b', prefix: 'é'.repeat(451) }, 'at most 900 bytes'],
  [{ client, bucket: 'b', maxAge: 5 }, 'no option maxAge'],
])('s3Archive is refused at once (case %#)', (options, message) => {
  expect(() => s3Archive(options as never)).toThrow(message);
});

test('fileArchive makes no folder called s3:', () => {
  expect(() => fileArchive('s3://bucket/agents')).toThrow('use s3Archive');
});

describe.skipIf(hasNoMinio)('on a server', () => {
  const minio = useMinio();

  test('a prefix is a folder, with or without slashes', async () => {
    const { open, keys } = await minio.newBucket();
    const ref = await open({ prefix: 'agents' }).write(entryOf(['fact']));

    expect(await keys()).toEqual([`agents/archive/${ref}.jsonl`]);
    for (const prefix of ['agents/', '/agents//']) expect(await open({ prefix }).search('fact')).toHaveLength(1);
    for (const prefix of ['', 'agent', 'agents/archive']) expect(await open({ prefix }).search('fact')).toEqual([]);
  });

  test.each([' a b+c&<d>%41?é/😀', `${'x'.repeat(179)}/`.repeat(5)])(
    'an odd prefix works (case %#)',
    async (prefix) => {
      const archive = (await minio.newBucket()).open({ prefix });
      await archive.write(entryOf(['fact']));

      expect(await archive.search('fact')).toHaveLength(1);
      expect(await archive.deleteConversation(CHAT)).toBe(1);
      expect(await archive.search('fact')).toEqual([]);
    },
  );

  test('a write lists nothing, and of many new processes only the first scans for its limits', async () => {
    const { open } = await minio.newBucket();
    const { client, seen } = await minio.proxy();
    const count = (pattern: RegExp) => seen.filter((request) => pattern.test(request)).length;
    await open({ client }).write(entryOf(['a']));
    expect(count(/prefix=/)).toBe(0);

    await open({ client, maxAgeMs: 1e9 }).write(entryOf(['a']));
    await vi.waitFor(() => expect(count(/prefix=/)).toBe(1), 30_000);
    for (let process = 0; process < 5; process++) await open({ client, maxAgeMs: 1e9 }).write(entryOf(['a']));
    await vi.waitFor(() => expect(count(/^GET .*pruned/)).toBe(6), 30_000);
    await open().search('a');
    expect([count(/prefix=/), count(/^PUT .*pruned/)]).toEqual([1, 1]);
  });

  test('a write that lands after a deletion takes itself back', async () => {
    const { open, contents } = await minio.newBucket({ isVersioned: true });
    const { client } = await minio.proxy(({ method }) => method === 'PUT' && open().deleteConversation(CHAT));

    expect(await open({ client }).write(entryOf(['secret']), { signal, startedAt: Date.now() })).toBeNull();
    expect(await contents()).not.toContain('secret');
  });

  test('old versions go too where versioning has been suspended', async () => {
    const { open, contents, setVersioning } = await minio.newBucket({ isVersioned: true });
    const entry = entryOf(['secret']);
    await open().write(entry);
    await setVersioning('Suspended');
    await open().write(entry);

    expect(await open().deleteConversation(CHAT)).toBe(1);
    expect(await contents()).not.toContain('secret');
  });

  test('our requests make no spans in an app that traces its client', async () => {
    const client = minio.client();
    client.middlewareStack.add((next) => (args) => {
      trace.getTracer('app').startSpan('s3').end();
      return next(args);
    });
    const archive = (await minio.newBucket()).open({ client });
    await archive.write(entryOf(['fact']));
    await archive.search('fact');
    await archive.deleteConversation(CHAT);
    expect(exported.allSpans()).toEqual([]);

    await client.send(new ListBucketsCommand());
    expect(exported.allSpans()).toHaveLength(1);
  });

  test('a deletion has the Content-MD5 that older servers need', async () => {
    const { open } = await minio.newBucket();
    await open().write(entryOf(['a']));
    const { client } = await minio.proxy(async (incoming, response) => {
      if (incoming.method !== 'POST') return false;
      const md5 = createHash('md5')
        .update(await buffer(incoming))
        .digest('base64');
      response.writeHead(incoming.headers['content-md5'] === md5 ? 200 : 400).end('<DeleteResult/>');
      return true;
    });

    expect(await open({ client }).deleteConversation(CHAT)).toBe(1);
  });

  describe.each([
    ['a plain listing', 200, '<ListBucketResult><Contents><Key>a</Key></Contents></ListBucketResult>'],
    ['an empty listing', 200, '<ListVersionsResult></ListVersionsResult>'],
    ['"not implemented"', 501, '<Error><Code>NotImplemented</Code></Error>'],
  ])('on a server that answers a listing of versions with %s', (_, status, body) => {
    async function deleteOn(isVersioned: boolean) {
      const { open, contents } = await minio.newBucket({ isVersioned });
      const { client } = await minio.proxy(({ method, url }, response) => {
        // Cloudflare R2 gives each object such an id, and keeps no versions.
        if (method === 'PUT') response.setHeader('x-amz-version-id', '7e00aa11bb22cc33');
        if (url?.includes('versions')) response.writeHead(status).end(body);
        return url?.includes('versions');
      });
      const archive = open({ client });
      await archive.write(entryOf(['secret']));
      const result = await archive.deleteConversation(CHAT).catch((error) => error.message);
      return { result, isGone: !(await contents()).includes('secret') };
    }

    test('a deletion resolves, and the text is gone', async () => {
      expect(await deleteOn(false)).toEqual({ result: 1, isGone: true });
    });

    test('a deletion rejects if old versions stay', async () => {
      expect(await deleteOn(true)).toEqual({ result: expect.stringContaining('still there'), isGone: false });
    });
  });

  describe('rights', () => {
    test.each([false, true])('those in the manual are enough (versioning: %s)', async (isVersioned) => {
      const { open, allowing, contents } = await minio.newBucket({ isVersioned });
      const documented = [...new Set(readFileSync('docs/archive.md', 'utf8').match(/s3:[A-Z]\w+/g))];
      const archive = open({ client: (await allowing(isVersioned ? documented : WITHOUT_VERSIONS)).client });
      const overwritten = entryOf(['secret']);
      for (const _ of [1, 2]) await archive.write(overwritten);
      await archive.write(entryOf(['secret']));

      expect(await archive.search('secret')).toHaveLength(2);
      expect(await archive.deleteConversation(CHAT)).toBe(2);
      expect(await contents()).not.toContain('secret');
    });

    test('a deletion that cannot reach old versions hides the entries, and says so each time', async () => {
      const { open } = await minio.newBucket({ isVersioned: true });
      await open().write(entryOf(['secret']));
      const { client } = await minio.proxy(({ url }, response) => {
        if (!url?.includes('versions')) return false;
        response.writeHead(403).end('<Error><Code>AccessDenied</Code></Error>');
        return true;
      });

      for (const _ of [1, 2])
        await expect(open({ client }).deleteConversation(CHAT)).rejects.toThrow(/still there.*s3:ListBucketVersions/);
      expect(await open().search('secret')).toEqual([]);
    });

    test('a key that is not deleted is named, and the others go', async () => {
      const { bucket, open, allowing } = await minio.newBucket();
      const [held] = await Promise.all([1, 2, 3].map(() => open().write(entryOf(['secret']))));
      const Resource = `arn:aws:s3:::${bucket}/archive/${held}.jsonl`;
      const { client } = await allowing(
        ['s3:*'],
        [{ Effect: 'Deny', Action: ['s3:DeleteObject', 's3:DeleteObjectVersion'], Resource }],
      );

      await expect(open({ client }).deleteConversation(CHAT)).rejects.toThrow(`${held}.jsonl: access denied`);
      expect(await open().search('secret')).toMatchObject([{ ref: held }]);
    });

    test('a search that may not read rejects, where it could have found nothing', async () => {
      const { open, allowing } = await minio.newBucket();
      await open().write(entryOf(['fact']));

      await expect(open({ client: (await allowing(['s3:ListBucket'])).client }).search('fact')).rejects.toThrow(
        's3:GetObject',
      );
      await expect(open({ bucket: 'no-such' }).search('fact', { ...CHAT, exact: true })).rejects.toThrow(
        'no such bucket',
      );
    });
  });

  describe('that does not answer', () => {
    async function silent() {
      const { open } = await minio.newBucket();
      const state = { isSilent: true, open: 0 };
      const { client, seen } = await minio.proxy((_, response) => {
        if (!state.isSilent) return false;
        state.open++;
        response.on('close', () => state.open--);
        return true;
      });
      return { archive: open({ client }), seen, state };
    }
    function fakeTime() {
      vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
      onTestFinished(() => void vi.useRealTimers());
    }

    test('the host goes on, the compaction says archive_failed, and the archive recovers', async () => {
      const { archive, seen, state } = await silent();
      const { compaction, records } = instrument({ archive, archiveTimeoutMs: 0 });
      const compact = () =>
        compaction.traceCompaction({ items: [user('fact')], conversationId: newId() }, async () => []);
      fakeTime();
      const compacting = Promise.all(Array.from({ length: 30 }, compact));
      await vi.advanceTimersByTimeAsync(1);
      await compacting;
      await vi.waitFor(() => expect(seen).toHaveLength(8), 5000);
      await vi.advanceTimersByTimeAsync(30_000);
      vi.useRealTimers();
      await compaction.flush();

      expect(records.filter(({ warnings }) => warnings.includes('archive_failed'))).toHaveLength(30);
      await vi.waitFor(() => expect(state.open).toBe(0), 30_000);
      state.isSilent = false;
      await compact();
      await compaction.flush();
      expect(await archive.search('fact')).toMatchObject([{ ref: records[30].archiveRef }]);
    });

    test('searches take few of the app’s connections, and all reject after one wait', async () => {
      const { archive, seen } = await silent();
      fakeTime();
      const searches = Promise.allSettled(
        Array.from({ length: 60 }, () => archive.search('a', { ...CHAT, exact: true })),
      );
      await vi.waitFor(() => expect(seen).toHaveLength(16), 5000);
      await vi.advanceTimersByTimeAsync(10_000);

      for (const { reason } of await searches) expect(reason.message).toContain('no answer for 10 seconds');
    });

    test('an answer that stops halfway is given up too', async () => {
      const { open } = await minio.newBucket();
      const ref = await open().write(entryOf(['fact']));
      const closed = vi.fn();
      const { client, seen } = await minio.proxy((_, response) => {
        response.on('close', closed).writeHead(200, { 'content-length': 1000 }).write('{"format"');
        return true;
      });
      fakeTime();
      const failed = vi.fn();
      open({ client }).read(ref).catch(failed);
      await vi.waitFor(() => expect(seen).toHaveLength(1), 5000);
      // Each check lets a part of the time pass.
      await vi.waitFor(() => {
        vi.advanceTimersByTime(5000);
        expect(closed).toHaveBeenCalled();
      }, 5000);

      expect(failed.mock.calls).toMatchObject([[{ message: expect.stringContaining('no answer for 10 seconds') }]]);
    });

    test('only so much waits to be written, and what is given up is dropped', async () => {
      const { archive } = await silent();
      const abort = new AbortController();
      const text = 'x'.repeat(2 ** 24);
      const reasons: string[] = [];
      // Eight are under way, and sixteen fill the queue.
      for (let count = 0; count < 40; count++)
        archive
          .write(entryOf([text]), { signal: AbortSignal.any([abort.signal]) })
          .catch(({ message }) => reasons.push(message));
      await vi.waitFor(() => expect(reasons).toEqual(Array(16).fill(expect.stringContaining('256 MiB'))));

      abort.abort(new Error('given up'));
      await vi.waitFor(() => expect(reasons.slice(16)).toEqual(Array(16).fill('given up')));
    });
  });
});
