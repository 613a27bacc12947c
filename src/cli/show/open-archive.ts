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

async function openFolder(dir: string): Promise<Storage> {
  if (existsSync(join(dir, ROOT_FOLDER))) return diskStorage(dir);
  throw new UserError(await whyNoArchive(dir));
}

/** `dir` is what `--dir` was given. */
export async function openArchive(dir: string): Promise<OpenArchive> {
  const storage = await (isS3Url(dir) ? openBucket(dir) : openFolder(dir));
  const onUnreadable = ({ message }: Error): void => say(message);
  const { search } = storedArchive(storage, { onUnreadable });
  return { dir, storage, search, reader: new ArchiveReader(storage, onUnreadable) };
}
