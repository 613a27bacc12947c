import { inspect } from 'node:util';
import { MAX_CANDIDATES } from '../../engine/store/store.js';
import { type Hash, MANIFEST_VERSION } from '../../model/manifest.js';
import type { Listing, ManifestChange, SharedState } from '../../model/shared-state.js';
import { CHECKSUM_LENGTH, decode, encode, lineOfShown } from './encoding.js';
import { CLAIM, CROWDED, FILE, isClient, isUpstash, READ, type RedisClient, SPLICE, scriptOn } from './scripts.js';
import { piecesOf } from './splice.js';

export interface RedisStateOptions {
  /** What every key begins with. Processes share their state if they share this. `otel-compaction` by default. */
  readonly prefix?: string;
  /** How long a conversation is remembered after its last turn. A day by default. */
  readonly ttlSeconds?: number;
}

/** Longer than one model call outlasts its rival. */
const CLAIM_SECONDS = '300';
const MAX_UNDER_KEY = String(MAX_CANDIDATES);

/** Keeps what is remembered of conversations in Redis or Valkey, through your own `redis` or `ioredis` client. */
export function redisState(client: RedisClient, options: RedisStateOptions = {}): SharedState {
  const { prefix = 'otel-compaction', ttlSeconds = 86_400 } = options;
  if (isUpstash(client))
    throw new TypeError(
      'redisState does not take a client of `@upstash/redis`. Give it one of `redis` or `ioredis`, on your database’s rediss:// address',
    );
  if (!isClient(client))
    throw new TypeError(
      'redisState needs a client of `redis` or `ioredis`. If `connect()` gave you a promise, await it',
    );
  if (!Number.isInteger(ttlSeconds) || ttlSeconds < 1 || ttlSeconds >= 2 ** 31)
    throw new RangeError(
      `redisState: ttlSeconds must be a whole number from 1 to ${2 ** 31 - 1}, and is ${inspect(ttlSeconds)}`,
    );

  const ttl = String(ttlSeconds);
  const [read, claim] = [scriptOn(client, READ), scriptOn(client, CLAIM)];
  const [splice, file] = [scriptOn(client, SPLICE), scriptOn(client, FILE)];
  // Releases with different formats never meet: each sees only the turns that it served itself.
  const keyOf = (kind: string, name: string): string => `${prefix}:${MANIFEST_VERSION}:${kind}:${name}`;
  const manifestKey = (id: string): string => keyOf('m', id);
  const indexKey = (key: Hash): string => keyOf('k', key.toString(36));

  return {
    find: (keys) => Promise.all(keys.map(async (key) => listingOf(await read(indexKey(key))))),
    read: (ids) => Promise.all(ids.map(async (id) => decode(await read(manifestKey(id))))),
    async write(change) {
      const { id, keys, formerKeys, companions, claims } = change;
      const { checksum, pieces } = editOf(change);
      const entry = [id, ...companions].join();
      const [saved, claimed] = await Promise.all([
        splice(manifestKey(id), String(CHECKSUM_LENGTH), checksum, ttl, ...pieces),
        Promise.all(claims.map((each) => claim(keyOf('c', each.toString(36)), CLAIM_SECONDS))),
        ...keys.map((key) => file(indexKey(key), id, entry, MAX_UNDER_KEY, ttl)),
        ...formerKeys.map((key) => file(indexKey(key), id, '', MAX_UNDER_KEY, ttl)),
      ]);
      return { isSaved: saved === '1', won: claims.filter((_, index) => claimed[index] === '1') };
    },
  };
}

function listingOf(value: string): Listing {
  const entries = value.split(' ').filter((entry) => entry !== '' && entry !== CROWDED);
  return { entries: entries.map((entry) => entry.split(',')), isCrowded: value.endsWith(CROWDED) };
}

/** The checksum that the value must still have, and the arguments that make the new value of it. */
function editOf({ base, next }: ManifestChange): { checksum: string; pieces: string[] } {
  const { checksum, lines } = base ? encode(base) : { checksum: '', lines: [] };
  if (!next) return { checksum, pieces: [] };
  const encoded = encode(next.manifest);
  const all = [encoded.checksum, ...encoded.lines, ...(next.shown ? [lineOfShown(next.shown)] : [])];
  const pieces = piecesOf(lines, all, CHECKSUM_LENGTH);
  return { checksum, pieces: pieces.flatMap(({ text, from, to }) => [text, String(from), String(to)]) };
}
