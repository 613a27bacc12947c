// Objects, as the archive's files.

import { pacer } from '../pace.js';
import type { ArchiveFile, ListedFile } from '../storage.js';
import type { Bucket, ListedVersion, Version } from './bucket.js';
import type { S3Error } from './requests.js';

/** A header has the summary, and few are longer. */
const HEADER_BYTES = 16_384;

/** These say something of one object. Any other error is the whole storage's. */
function ofOneObject(error: S3Error): Uint8Array[] {
  const { code, message } = error;
  // An empty object has no first byte.
  if (code === 'InvalidRange') return [];
  if (code === 'NoSuchKey' || code === 'NoSuchVersion') throw Object.assign(new Error(message), { code: 'ENOENT' });
  // It has been moved to Glacier.
  if (code === 'InvalidObjectState') throw Object.assign(new Error('it must be restored first'), { code });
  throw error;
}

const lacksHeader = (start: Buffer): boolean => start.length >= HEADER_BYTES && !start.includes('}\n');

export const fileAt = (bucket: Bucket, version: Version): ArchiveFile => ({
  location: bucket.locationOf(version.path),
  async *read(part) {
    const start = part && Buffer.concat(await bucket.get(version, HEADER_BYTES).catch(ofOneObject));
    if (start && !lacksHeader(start)) return yield start;
    const chunks = await bucket.get(version).catch(ofOneObject);
    const pace = pacer();
    for (const chunk of chunks) {
      yield chunk;
      await pace();
    }
  },
});

export const nameOf = (path: string): string => path.slice(path.indexOf('/') + 1);

export function listedFile(bucket: Bucket, listed: ListedVersion): ListedFile {
  const { path, isCurrent } = listed;
  // To read a version by its id takes a permission of its own.
  return { ...fileAt(bucket, isCurrent ? { path } : listed), name: nameOf(path), stat: async () => listed };
}
