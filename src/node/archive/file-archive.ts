import { diskStorage } from './disk.js';
import { type ArchiveOptions, checkOptions, isS3Url } from './options.js';
import { type StoredArchive, storedArchive } from './stored-archive.js';

export type FileArchive = StoredArchive;

/** Keeps each compaction's loss in a file of its own under `<dir>/archive`, which the first write makes. */
export function fileArchive(dir: string, options: ArchiveOptions = {}): FileArchive {
  if (typeof dir !== 'string' || dir === '' || dir.includes('\0'))
    throw new TypeError("fileArchive needs the path of a folder, such as fileArchive('.compaction')");
  if (isS3Url(dir))
    throw new TypeError(`fileArchive needs a folder. For ${dir}, use s3Archive from otel-compaction/s3`);
  checkOptions('fileArchive', options);
  return storedArchive(diskStorage(dir), options);
}
