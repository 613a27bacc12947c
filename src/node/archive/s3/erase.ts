// In a bucket with versioning, a plain deletion only hides an object, and an overwrite keeps the old one.

import { allOf, inBatches } from '../batches.js';
import type { FileFilter } from '../storage.js';
import type { Bucket, ListedVersion } from './bucket.js';
import { listedFile, nameOf } from './files.js';
import { REQUESTS_AT_ONCE, S3Error } from './requests.js';

/** A delete marker has no content to judge, and goes with the versions that it hides. */
async function chosenAmong(
  bucket: Bucket,
  listing: AsyncIterable<ListedVersion>,
  isChosen: FileFilter | undefined,
): Promise<ListedVersion[]> {
  if (!isChosen) return allOf(listing);
  const judged = await allOf(
    inBatches(listing, REQUESTS_AT_ONCE, async (version) =>
      version.isDeleteMarker || (await isChosen(listedFile(bucket, version))) ? version : undefined,
    ),
  );
  const paths = new Set(judged.filter(({ isDeleteMarker }) => !isDeleteMarker).map(({ path }) => path));
  return judged.filter(({ path }) => paths.has(path));
}

export async function erase(bucket: Bucket, folder: string, isChosen?: FileFilter): Promise<string[]> {
  const names = new Set<string>();
  const choose = async (listing: AsyncIterable<ListedVersion>): Promise<ListedVersion[]> => {
    const chosen = await chosenAmong(bucket, listing, isChosen);
    for (const { path, isCurrent, isDeleteMarker } of chosen) if (isCurrent && !isDeleteMarker) names.add(nameOf(path));
    return chosen;
  };
  try {
    const versions = await choose(bucket.listVersions(`${folder}/`));
    // What is current goes last, so that a failure brings nothing old back into view.
    await bucket.deleteAll(versions.filter(({ isCurrent }) => !isCurrent));
    await bucket.deleteAll(versions.filter(({ isCurrent }) => isCurrent));
  } catch (cause) {
    // A role may know nothing of versions, and so may a server. That is no fault where the bucket keeps none.
    if (!(cause instanceof S3Error && cause.isRefusal)) throw cause;
    await bucket.deleteAll(await choose(bucket.list(`${folder}/`)));
    if (bucket.keepsVersions)
      throw new S3Error(cause.code, `The bucket keeps versions, and the old ones are still there. ${cause.message}`, {
        cause,
      });
  }
  return [...names];
}
