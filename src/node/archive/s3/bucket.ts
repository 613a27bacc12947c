// S3's operations, on paths below the archive's root.

import { createHash } from 'node:crypto';
import type * as S3 from '@aws-sdk/client-s3';
import { guard } from '../../../base/guard.js';
import type { Place } from './place.js';
import { failureOf, type Request, Requests } from './requests.js';

const MAX_KEYS_IN_A_DELETE = 1000;
/** Neither an upload nor a deletion of many keys shows progress, so each has time for its size. */
const SLOWEST_BYTES_PER_MS = 100;
const SLOWEST_DELETE_MS = 50;
/** The id of an object that was written while its bucket had no versioning. */
const NO_VERSION = 'null';
/** An empty object, written only to see what its deletion leaves. */
const PROBE = 'probe';

export interface Version {
  readonly path: string;
  /** Without it, the current one. */
  readonly id?: string | undefined;
}

export interface ListedVersion extends Version {
  readonly size: number;
  readonly writtenAt: number;
  readonly isCurrent: boolean;
  /** It has no content, and hides the versions before it. */
  readonly isDeleteMarker: boolean;
}

export class Bucket {
  readonly #sdk: typeof S3;
  readonly #client: S3.S3Client;
  readonly #place: Place;
  readonly #requests = new Requests();
  #givesVersionIds = false;
  #hasLeftMarker = false;

  constructor(sdk: typeof S3, client: S3.S3Client, place: Place) {
    this.#sdk = sdk;
    this.#client = client;
    this.#place = place;
  }

  /** Only a delete marker shows it. Cloudflare R2 keeps no versions, and gives each object a version's id all the same. */
  async keepsVersions(): Promise<boolean> {
    if (this.#givesVersionIds && !this.#hasLeftMarker) {
      await this.put(PROBE, new Uint8Array());
      await this.deleteAll([{ path: PROBE }]);
    }
    return this.#hasLeftMarker;
  }

  locationOf(path: string): string {
    return `s3://${this.#place.bucket}/${this.#place.root}${path}`;
  }

  /** All of it, or its first `bytes`. It is read to its end, which frees the connection. */
  get({ path, id }: Version, bytes?: number): Promise<Uint8Array[]> {
    const Range = bytes === undefined ? undefined : `bytes=0-${bytes - 1}`;
    const command = new this.#sdk.GetObjectCommand({ ...this.#objectAt(path), VersionId: id, Range });
    // Without the right to list, a missing key is "access denied" too.
    const request = {
      action: id ? 's3:GetObjectVersion' : 's3:GetObject with s3:ListBucket',
      location: this.locationOf(path),
    };
    return this.#requests.make(request, async ({ abortSignal, progressed }) => {
      const { Body } = await this.#client.send(command, { abortSignal });
      const chunks: Uint8Array[] = [];
      // A Node stream, or a web stream if the client sends with `fetch`.
      for await (const chunk of Body as AsyncIterable<Uint8Array>) {
        chunks.push(chunk);
        progressed();
      }
      return chunks;
    });
  }

  async put(path: string, Body: Uint8Array): Promise<void> {
    const command = new this.#sdk.PutObjectCommand({ ...this.#objectAt(path), Body });
    const request = {
      action: 's3:PutObject',
      location: this.locationOf(path),
      extraMs: Body.length / SLOWEST_BYTES_PER_MS,
    };
    const { VersionId } = await this.#send(request, command);
    if (VersionId && VersionId !== NO_VERSION) this.#givesVersionIds = true;
  }

  async delete(path: string): Promise<void> {
    const command = new this.#sdk.DeleteObjectCommand(this.#objectAt(path));
    const request = { action: 's3:DeleteObject', location: this.locationOf(path) };
    await this.#send(request, command);
  }

  /** S3 answers 200 and lists the keys that it did not delete. This goes on past them, and then rejects. */
  async deleteAll(versions: readonly Version[]): Promise<void> {
    const { bucket, root } = this.#place;
    const action = versions.some(({ id }) => id) ? 's3:DeleteObjectVersion' : 's3:DeleteObject';
    let failed: S3._Error | undefined;
    for (let at = 0; at < versions.length; at += MAX_KEYS_IN_A_DELETE) {
      const batch = versions.slice(at, at + MAX_KEYS_IN_A_DELETE);
      const Objects = batch.map(({ path, id }) => ({ Key: root + path, VersionId: id }));
      const command = withContentMd5(new this.#sdk.DeleteObjectsCommand({ Bucket: bucket, Delete: { Objects } }));
      const request = { action, location: this.locationOf(''), extraMs: batch.length * SLOWEST_DELETE_MS };
      const { Deleted, Errors } = await this.#send(request, command);
      if (Deleted?.some(({ DeleteMarker }) => DeleteMarker)) this.#hasLeftMarker = true;
      failed ??= Errors?.find(({ Code }) => Code !== 'NoSuchKey' && Code !== 'NoSuchVersion');
    }
    if (failed) throw failureOf({ action, location: `s3://${bucket}/${failed.Key}` }, failed);
  }

  /** The current objects, in the order of their paths. */
  async *list(prefix: string): AsyncGenerator<ListedVersion> {
    const request = { action: 's3:ListBucket', location: this.locationOf(prefix) };
    let ContinuationToken: string | undefined;
    do {
      const command = new this.#sdk.ListObjectsV2Command({ ...this.#keysAt(prefix), ContinuationToken });
      const page = await this.#send(request, command);
      for (const each of page.Contents ?? []) yield this.#listed(each, false);
      ContinuationToken = page.IsTruncated ? page.NextContinuationToken : undefined;
    } while (ContinuationToken);
  }

  async *listVersions(prefix: string): AsyncGenerator<ListedVersion> {
    const request = { action: 's3:ListBucketVersions', location: this.locationOf(prefix) };
    let page: S3.ListObjectVersionsOutput | undefined;
    do {
      const from = { KeyMarker: page?.NextKeyMarker, VersionIdMarker: page?.NextVersionIdMarker };
      const command = new this.#sdk.ListObjectVersionsCommand({ ...this.#keysAt(prefix), ...from });
      page = await this.#send(request, command);
      for (const each of page.Versions ?? []) yield this.#listed(each, false);
      for (const each of page.DeleteMarkers ?? []) yield this.#listed(each, true);
    } while (page.IsTruncated && page.NextKeyMarker);
  }

  #send<Input extends S3.ServiceInputTypes, Output extends S3.ServiceOutputTypes>(
    request: Request,
    command: S3.$Command<Input, Output, S3.S3ClientResolvedConfig, S3.ServiceInputTypes, S3.ServiceOutputTypes>,
  ): Promise<Output> {
    return this.#requests.make(request, ({ abortSignal }) => this.#client.send(command, { abortSignal }));
  }

  #objectAt(path: string) {
    return { Bucket: this.#place.bucket, Key: this.#place.root + path };
  }

  #keysAt(prefix: string) {
    return { Bucket: this.#place.bucket, Prefix: this.#place.root + prefix };
  }

  #listed(listed: Omit<S3.ObjectVersion, 'StorageClass'>, isDeleteMarker: boolean): ListedVersion {
    const { Key = '', VersionId: id, Size: size = 0, LastModified, IsLatest = true } = listed;
    const writtenAt = LastModified?.getTime() ?? Date.now();
    return { path: Key.slice(this.#place.root.length), id, size, writtenAt, isCurrent: IsLatest, isDeleteMarker };
  }
}

/** The SDK sends a CRC32 in its place, which older MinIO and Ceph servers do not accept. In FIPS mode there is no MD5. */
function withContentMd5(command: S3.DeleteObjectsCommand): S3.DeleteObjectsCommand {
  command.middlewareStack.add(
    (next) => (args) => {
      const { headers, body } = args.request as { headers: Record<string, string>; body: string | Uint8Array };
      guard(() => Object.assign(headers, { 'content-md5': createHash('md5').update(body).digest('base64') }));
      return next(args);
    },
    { step: 'build', priority: 'low' },
  );
  return command;
}
