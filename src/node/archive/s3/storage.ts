import { allOf } from '../batches.js';
import { type Folder, type ListedFile, readNote, type Storage } from '../storage.js';
import { Turns } from '../turns.js';
import type { Bucket } from './bucket.js';
import { erase } from './erase.js';
import { fileAt, listedFile } from './files.js';
import { REQUESTS_AT_ONCE } from './requests.js';

/** It leaves requests for the searches. */
const WRITES_AT_ONCE = REQUESTS_AT_ONCE / 2;
const MAX_WAITING_MIB = 256;
/** When a process last took on a scan. */
const SCAN_NOTE = 'pruned';

/** From one listing, which has each folder's keys together. */
async function* foldersOf(bucket: Bucket, prefix: string): AsyncGenerator<Folder> {
  let folder: (Folder & { readonly listed: ListedFile[] }) | undefined;
  for await (const object of bucket.list(prefix)) {
    const [name = ''] = object.path.split('/');
    if (folder?.name !== name) {
      if (folder) yield folder;
      const listed: ListedFile[] = [];
      folder = { name, listed, files: async () => listed };
    }
    folder.listed.push(listedFile(bucket, object));
  }
  if (folder) yield folder;
}

/** It rests on S3's consistency: a write is whole or absent, and every later read and listing shows it. */
export function s3Storage(bucket: Bucket): Storage {
  const writes = new Turns(WRITES_AT_ONCE);
  let waitingBytes = 0;

  return {
    readsAtOnce: REQUESTS_AT_ONCE,
    file: (path) => fileAt(bucket, { path }),
    folder: (name) => ({
      name,
      files: async () => (await allOf(bucket.list(`${name}/`))).map((object) => listedFile(bucket, object)),
    }),
    folders: (prefix) => foldersOf(bucket, prefix),
    remove: (path) => bucket.delete(path),
    erase: (folder, isChosen) => erase(bucket, folder, isChosen),

    async write(path, lines) {
      const body = Buffer.concat(lines.map((line) => Buffer.from(line)));
      await bucket.put(path, body);
      return body.length;
    },

    // A write that has begun goes on, since it must look for a deletion afterwards.
    async inTurn(work, { signal, bytes }) {
      if (!writes.isFull) return writes.run(work);
      if (waitingBytes > MAX_WAITING_MIB * 2 ** 20)
        throw new Error(
          `${bucket.locationOf('')}: ${MAX_WAITING_MIB} MiB of entries are waiting to be written already`,
        );
      const held = bytes();
      waitingBytes += held;
      try {
        return await writes.run(work, signal);
      } finally {
        waitingBytes -= held;
      }
    },

    // Otherwise each new process would list the whole archive. Two that claim at once only do the same work twice.
    async claimScan(intervalMs) {
      const claimedAt = await readNote(fileAt(bucket, { path: SCAN_NOTE }));
      if (claimedAt !== undefined && Math.abs(Date.now() - claimedAt) <= intervalMs) return false;
      await bucket.put(SCAN_NOTE, Buffer.from(String(Date.now())));
      return true;
    },
  };
}
