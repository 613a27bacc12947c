import { mkdtempSync, rmSync } from 'node:fs';
import { type IncomingMessage, request, type ServerResponse } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  CreateBucketCommand,
  GetObjectCommand,
  ListObjectVersionsCommand,
  PutBucketPolicyCommand,
  PutBucketVersioningCommand,
  PutObjectCommand,
  paginateListObjectsV2,
  S3Client,
  type S3ClientConfig,
} from '@aws-sdk/client-s3';
import { afterAll, beforeAll, onTestFinished, vi } from 'vitest';
import { type S3ArchiveOptions, s3Archive } from '../../src/node/s3.js';
import { freeAddresses, serve, skipsWithout, start } from '../backends/programs.js';

export const hasNoMinio = skipsWithout('minio');

const credentials = { accessKeyId: 'dummy-key', secretAccessKey: 'dummy-secret' };

/** Returns true if it has dealt with the request. */
type Intercept = (incoming: IncomingMessage, response: ServerResponse) => unknown;

/** Starts a server for the tests of the calling suite. */
export function useMinio() {
  let address: string;
  let folder: string;
  let stop: (() => Promise<void>) | undefined;
  let buckets = 0;

  beforeAll(async () => {
    vi.stubEnv('AWS_EC2_METADATA_DISABLED', 'true');
    folder = mkdtempSync(join(tmpdir(), 'minio-'));
    [address] = await freeAddresses(1);
    const args = [
      'server',
      join(folder, 'data'),
      '--address',
      address,
      '--certs-dir',
      join(folder, 'certs'),
      '--quiet',
    ];
    stop = await start('minio', args, `http://${address}/minio/health/cluster`, {
      HOME: folder,
      MINIO_ROOT_USER: credentials.accessKeyId,
      MINIO_ROOT_PASSWORD: credentials.secretAccessKey,
      MINIO_BROWSER: 'off',
      MINIO_UPDATE: 'off',
      MINIO_CALLHOME_ENABLE: 'off',
    });
  });
  afterAll(async () => {
    await stop?.();
    rmSync(folder, { recursive: true, force: true });
    vi.unstubAllEnvs();
  });

  function clientOf(at: string, config?: S3ClientConfig) {
    const client = new S3Client({
      endpoint: `http://${at}`,
      region: 'us-east-1',
      forcePathStyle: true,
      credentials,
      ...config,
    });
    onTestFinished(() => client.destroy());
    return client;
  }

  /** All that the SDK reads from the environment, so that none of the developer's own settings counts. */
  const envOf = (at = address) => ({
    PATH: process.env.PATH,
    AWS_ENDPOINT_URL_S3: `http://${at}`,
    AWS_REGION: 'us-east-1',
    AWS_ACCESS_KEY_ID: credentials.accessKeyId,
    AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
    AWS_CONFIG_FILE: join(folder, 'none'),
    AWS_SHARED_CREDENTIALS_FILE: join(folder, 'none'),
  });

  /** A way to the server on which a test sees each request, and can hold it or answer it. */
  async function proxy(intercept?: Intercept) {
    const seen: string[] = [];
    const server = await serve(async (incoming, response) => {
      const { method, url, headers } = incoming;
      seen.push(`${method} ${url}`);
      if ((await intercept?.(incoming, response)) === true) return;
      const onward = request(`http://${address}${url}`, { method, headers }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode ?? 500, answer.headers)),
      );
      incoming.pipe(onward).on('error', () => response.destroy());
    });
    onTestFinished(async () => void (await server.stop()));
    return { ...server, seen, client: clientOf(server.address) };
  }

  async function newBucket({ isVersioned = false } = {}) {
    const Bucket = `bucket-${++buckets}`;
    const client = clientOf(address);
    const setVersioning = (Status: 'Enabled' | 'Suspended') =>
      client.send(new PutBucketVersioningCommand({ Bucket, VersioningConfiguration: { Status } }));
    await client.send(new CreateBucketCommand({ Bucket }));
    if (isVersioned) await setVersioning('Enabled');

    return {
      bucket: Bucket,
      setVersioning,
      /** Each has a client of its own, as a replica has. */
      open: (options?: Partial<S3ArchiveOptions>) =>
        s3Archive({ client: clientOf(address), bucket: Bucket, ...options }),
      put: (Key: string, text: string | Buffer) =>
        client.send(new PutObjectCommand({ Bucket, Key, Body: Buffer.from(text) })),
      async keys() {
        const keys: string[] = [];
        for await (const { Contents = [] } of paginateListObjectsV2({ client }, { Bucket }))
          keys.push(...Contents.map(({ Key }) => String(Key)));
        return keys;
      },
      /** The text of every version of every object, of the first thousand. */
      async contents() {
        const { Versions = [] } = await client.send(new ListObjectVersionsCommand({ Bucket }));
        const texts: string[] = [];
        for (const { Key, VersionId } of Versions)
          texts.push(
            String(
              await (await client.send(new GetObjectCommand({ Bucket, Key, VersionId }))).Body?.transformToString(),
            ),
          );
        return texts.join('\n');
      },
      /** A way in with only these rights. The server enforces them, as the bucket's policy for unsigned requests. */
      async allowing(actions: string[], denials: object[] = []) {
        const Resource = [`arn:aws:s3:::${Bucket}`, `arn:aws:s3:::${Bucket}/*`];
        const Statement = [{ Effect: 'Allow', Action: actions, Resource }, ...denials].map((each) => ({
          Principal: '*',
          ...each,
        }));
        await client.send(
          new PutBucketPolicyCommand({ Bucket, Policy: JSON.stringify({ Version: '2012-10-17', Statement }) }),
        );
        return proxy(({ headers }) => void delete headers.authorization);
      },
    };
  }

  return { newBucket, proxy, envOf, client: (config?: S3ClientConfig) => clientOf(address, config) };
}
