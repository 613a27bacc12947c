import { ROOT_FOLDER } from '../layout.js';

/** A key has at most 1,024 bytes, and ours add up to 97 to the prefix. */
const MAX_PREFIX_BYTES = 900;

export interface Place {
  readonly bucket: string;
  /** What every key begins with. It ends in a slash, so that `agents` never takes in `agents-old`. */
  readonly root: string;
}

/** Throws a `TypeError` that begins with `caller`. */
export function placeOf(caller: string, bucket: unknown, prefix: unknown = ''): Place {
  // The ARN of an access point may stand for its bucket.
  if (typeof bucket !== 'string' || !/^(?:[\w.-]+|arn:\S+)$/.test(bucket))
    throw new TypeError(`${caller} needs the name of a bucket, such as my-bucket, not ${JSON.stringify(bucket)}`);
  if (typeof prefix !== 'string') throw new TypeError(`${caller}: the prefix must be a string`);
  const segments = prefix.split('/').filter(Boolean);
  // Servers and proxies resolve dots in a path, and a listing's XML cannot hold these characters.
  if (segments.some((segment) => /^\s*\.{0,2}\s*$|[\p{Cc}\p{Cs}]/u.test(segment)))
    throw new TypeError(`${caller}: the prefix must have no control character, and no part that is blank, "." or ".."`);
  if (Buffer.byteLength(segments.join('/')) > MAX_PREFIX_BYTES)
    throw new TypeError(`${caller}: the prefix must have at most ${MAX_PREFIX_BYTES} bytes`);
  return { bucket, root: [...segments, ROOT_FOLDER, ''].join('/') };
}
