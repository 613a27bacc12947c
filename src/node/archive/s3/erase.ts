// In a bucket with versioning, a plain deletion only hides an object, and an overwrite keeps the old one.

import { allOf, inBatches } from '../batches.js';
import type { FileFilter } from '../storage.js';
import type { Bucket, ListedVersion } from './bucket.js';
import { listedFile, nameOf } from './files.js';
import { REQUESTS_AT_ONCE, S3Error } from './requests.js';

/** A delete marker has no content to judge, and goes with the versions that it hides. */
async function chosenAmong(
  bucket: Bucket,
  listing: readonly ListedVersion[],
  isChosen: FileFilter | undefined,
): Promise<readonly ListedVersion[]> {
  if (!isChosen) return listing;
  const judged = await allOf(
    inBatches(listing, REQUESTS_AT_ONCE, async (version) =>
      version.isDeleteMarker || (await isChosen(listedFile(bucket, version))) ? version : undefined,
    ),
  );
  const paths = new Set(judged.filter(({ isDeleteMarker }) => !isDeleteMarker).map(({ path }) => path));
  return judged.filter(({ path }) => paths.has(path));
}

/** `undefined` where the listing cannot be believed: some servers answer with a plain one, or an empty one. */
async function versionsIn(bucket: Bucket, prefix: string): Promise<ListedVersion[] | undefined> {
  const versions = await allOf(bucket.listVersions(prefix));
  if (versions.length > 0 || (await allOf(bucket.list(prefix))).length === 0) return versions;
  // Otherwise what is there has only just been written.
  return (await allOf(bucket.listVersions(prefix))).length > 0 ? [] : undefined;
}

export async function erase(bucket: Bucket, folder: string, isChosen?: FileFilter): Promise<string[]> {
  const names = new Set<string>();
  const deleteAmong = async (listing: readonly ListedVersion[]): Promise<void> => {
    const chosen = await chosenAmong(bucket, listing, isChosen);
    for (const { path, isCurrent, isDeleteMarker } of chosen) if (isCurrent && !isDeleteMarker) names.add(nameOf(path));
    // What is current goes last, so that a failure brings nothing old back into view.
    await bucket.deleteAll(chosen.filter(({ isCurrent }) => !isCurrent));
    await bucket.deleteAll(chosen.filter(({ isCurrent }) => isCurrent));
  };
  let refusal = new S3Error('NotImplemented', `${bucket.locationOf(folder)}: the server does not list versions`);
  try {
    const versions = await versionsIn(bucket, `${folder}/`);
    if (versions) return await deleteAmong(versions).then(() => [...names]);
  } catch (cause) {
    if (!(cause instanceof S3Error && cause.isRefusal)) throw cause;
    refusal = cause;
  }
  // A role may know nothing of versions, and so may a server. That is no fault where the bucket keeps none.
  await deleteAmong(await allOf(bucket.list(`${folder}/`)));
  if (!(await bucket.keepsVersions())) return [...names];
  const message = `The bucket keeps versions, and the old ones are still there. ${refusal.message}`;
  throw new S3Error(refusal.code, message, { cause: refusal });
}
