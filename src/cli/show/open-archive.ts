import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Archive } from '../../model/archive.js';
import { diskStorage } from '../../node/archive/disk.js';
import { ROOT_FOLDER } from '../../node/archive/layout.js';
import { isS3Url } from '../../node/archive/options.js';
import { ArchiveReader } from '../../node/archive/reader.js';
import type { Storage } from '../../node/archive/storage.js';
import { storedArchive } from '../../node/archive/stored-archive.js';
import { UserError } from '../command.js';
import { say } from '../terminal.js';
import { whyNoArchive } from './no-archive.js';
import { openBucket } from './open-bucket.js';

export interface OpenArchive extends Pick<Archive, 'search'> {
  readonly dir: string;
  readonly storage: Storage;
  readonly reader: ArchiveReader;
}

export const hasArchive = (dir: string): boolean => isS3Url(dir) || existsSync(join(dir, ROOT_FOLDER));

async function openFolder(dir: string, otherWay: string): Promise<Storage> {
  if (hasArchive(dir)) return diskStorage(dir);
  throw new UserError(`${await whyNoArchive(dir)} ${otherWay}`.trim());
}

/** `dir` is what `--dir` was given. `otherWay` is what else the user can do if it has no archive. */
export async function openArchive(dir: string, otherWay = ''): Promise<OpenArchive> {
  const storage = await (isS3Url(dir) ? openBucket(dir) : openFolder(dir, otherWay));
  const onUnreadable = ({ message }: Error): void => say(message);
  const { search } = storedArchive(storage, { onUnreadable });
  return { dir, storage, search, reader: new ArchiveReader(storage, onUnreadable) };
}
