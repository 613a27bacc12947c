import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import type * as S3 from '@aws-sdk/client-s3';
import { Bucket } from '../../node/archive/s3/bucket.js';
import { type Place, placeOf } from '../../node/archive/s3/place.js';
import { s3Storage } from '../../node/archive/s3/storage.js';
import type { Storage } from '../../node/archive/storage.js';
import { UserError } from '../command.js';

const SDK = '@aws-sdk/client-s3';
/** S3 redirects from here to the bucket's own, and other servers take it by default. */
const DEFAULT_REGION = 'us-east-1';

/** As the AWS command line reads it: nothing in it is percent-encoded. */
function placeAt(url: string): Place {
  const [bucket, ...prefix] = url.slice('s3://'.length).split('/');
  try {
    return placeOf('--dir', bucket, prefix.join('/'));
  } catch (error) {
    throw new UserError((error as Error).message);
  }
}

/** The project's own, since this command may be installed anywhere. */
function loadSdk(url: string): typeof S3 {
  const load = createRequire(resolve('package.json'));
  try {
    load.resolve(SDK);
  } catch {
    throw new UserError(
      `${url} needs ${SDK}, which is not installed in ${process.cwd()}. Run this in the app's folder, or "npm install ${SDK}".`,
    );
  }
  return load(SDK);
}

async function connect({ S3Client }: typeof S3, url: string): Promise<S3.S3Client> {
  const { config } = new S3Client({});
  const region = await config.region().catch(() => DEFAULT_REGION);
  const { AWS_ENDPOINT_URL_S3, AWS_ENDPOINT_URL } = process.env;
  // Servers like MinIO have no host name for each bucket.
  const forcePathStyle = Boolean(
    AWS_ENDPOINT_URL_S3 || AWS_ENDPOINT_URL || (await config.serviceConfiguredEndpoint?.()),
  );
  const client = new S3Client({ region, forcePathStyle, followRegionRedirects: true });
  // Here, since a sign-in may take longer than a request is given.
  await client.config.credentials().catch(({ message }: Error) => {
    throw new UserError(`${url} needs AWS credentials, such as AWS_PROFILE or AWS_ACCESS_KEY_ID gives: ${message}`);
  });
  return client;
}

export async function openBucket(url: string): Promise<Storage> {
  const place = placeAt(url);
  const sdk = loadSdk(url);
  const bucket = new Bucket(sdk, await connect(sdk, url), place);
  for await (const _ of bucket.list('')) return s3Storage(bucket);
  throw new UserError(
    `There is no archive in ${url}: nothing is under ${bucket.locationOf('')}. Give --dir the bucket and prefix that the app passes to s3Archive.`,
  );
}
