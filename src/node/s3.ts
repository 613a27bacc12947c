// The only entry that loads the AWS SDK. The import is static, so that a bundler takes the app's own copy along.
import * as sdk from '@aws-sdk/client-s3';
import { type ArchiveOptions, checkOptions } from './archive/options.js';
import { Bucket } from './archive/s3/bucket.js';
import { placeOf } from './archive/s3/place.js';
import { s3Storage } from './archive/s3/storage.js';
import { type StoredArchive, storedArchive } from './archive/stored-archive.js';

export type S3Archive = StoredArchive;

export interface S3ArchiveOptions extends ArchiveOptions {
  /** The app's own `S3Client`, of `@aws-sdk/client-s3`. It is neither changed nor closed. */
  readonly client: { send(...args: never[]): unknown };
  readonly bucket: string;
  /** A folder in the bucket, with or without a final slash. None by default. */
  readonly prefix?: string | undefined;
}

/** Keeps each compaction's loss in an object of its own under `<prefix>/archive/`. Any number of processes may share it. */
export function s3Archive(options: S3ArchiveOptions): S3Archive {
  checkOptions('s3Archive', options, ['client', 'bucket', 'prefix']);
  const { client, bucket, prefix } = options;
  if (typeof client?.send !== 'function')
    throw new TypeError('s3Archive needs a client: an S3Client of @aws-sdk/client-s3');
  const place = placeOf('s3Archive', bucket, prefix);
  return storedArchive(s3Storage(new Bucket(sdk, client as sdk.S3Client, place)), options);
}
