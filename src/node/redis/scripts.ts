// Every command is a script on one key. So it works on a cluster, always goes to the primary, passes by a client's own
// cache, and no key is ever without its expiry.

import { createHash } from 'node:crypto';
import type { EventEmitter } from 'node:events';

type Arguments = { keys: string[]; arguments: string[] };

/** A client, pool, cluster or sentinel of `redis`, or a client or cluster of `ioredis`. */
export type RedisClient =
  | {
      eval(script: string, options: Arguments): Promise<unknown>;
      evalSha(sha: string, options: Arguments): Promise<unknown>;
    }
  | {
      eval(script: string, keys: number, ...args: string[]): Promise<unknown>;
      evalsha(sha: string, keys: number, ...args: string[]): Promise<unknown>;
    };

export type Script = (key: string, ...args: string[]) => Promise<string>;

export const isClient = (client: unknown): client is RedisClient =>
  ['evalSha', 'evalsha'].some((name) => typeof Reflect.get(Object(client), name) === 'function');

/** It has the methods of `ioredis`, with other arguments. Only it takes middleware. */
export const isUpstash = (client: unknown): boolean =>
  ['evalsha', 'use'].every((name) => typeof Reflect.get(Object(client), name) === 'function');

// `ioredis` sends on after the app's `quit`, whose answer is then lost as the server drops the connection. It knows that it
// is closing only once `quit` has left its queue, so nothing of ours is put in that.

const isConnecting = (client: object): boolean =>
  ['connecting', 'connect', 'reconnecting', 'close'].includes(Reflect.get(client, 'status'));

const connections = new WeakMap<object, Promise<void>>();

function connected(client: object): Promise<void> {
  const emitter = client as EventEmitter;
  const connection =
    connections.get(client) ??
    new Promise((resolve) => {
      const settle = (): void => {
        emitter.off('ready', settle).off('end', settle);
        connections.delete(client);
        resolve();
      };
      emitter.on('ready', settle).on('end', settle);
    });
  connections.set(client, connection);
  return connection;
}

export function scriptOn(client: RedisClient, source: string): Script {
  const sha = createHash('sha1').update(source).digest('hex');
  const send = async (isWhole: boolean, key: string, args: string[]): Promise<unknown> => {
    if (!('evalSha' in client)) {
      if (isConnecting(client)) await connected(client);
      if (Reflect.get(client, 'manuallyClosing')) throw new Error('the client is being closed');
      return isWhole ? client.eval(source, 1, key, ...args) : client.evalsha(sha, 1, key, ...args);
    }
    const options = { keys: [key], arguments: args };
    return isWhole ? client.eval(source, options) : client.evalSha(sha, options);
  };
  let isFirst = true;
  return async (key, ...args) => {
    const sent = send(isFirst, key, args);
    isFirst = false;
    // A server forgets its scripts when it restarts, and each node of a cluster has its own.
    const reply = await sent.catch((error) =>
      String(error?.message).startsWith('NOSCRIPT') ? send(true, key, args) : Promise.reject(error),
    );
    return String(reply);
  };
}

export const READ = `return redis.call('GET', KEYS[1]) or ''`;

export const CLAIM = `return redis.call('SET', KEYS[1], '', 'NX', 'EX', ARGV[1]) and 1 or 0`;

/** Takes the length of a checksum, the old value's, the time to live, and the pieces of the new value. */
export const SPLICE = `
local old = redis.call('GET', KEYS[1]) or ''
if old:sub(1, ARGV[1]) ~= ARGV[2] then return 0 end
local pieces = {}
for i = 4, #ARGV, 3 do pieces[#pieces + 1] = ARGV[i] .. old:sub(ARGV[i + 1], ARGV[i + 2]) end
if #pieces == 0 then redis.call('DEL', KEYS[1]) else redis.call('SET', KEYS[1], table.concat(pieces), 'EX', ARGV[3]) end
return 1`;

/** The last entry of a list that has been over its cap. */
export const CROWDED = '*';

/** Takes an id out of a list, and puts its new entry first if there is one. Takes the id, the entry, a cap and the time to live. */
export const FILE = `
local entries = ARGV[2] ~= '' and {ARGV[2]} or {}
for entry in (redis.call('GET', KEYS[1]) or ''):gmatch('%S+') do
  if entry:match('[^,]+') ~= ARGV[1] then entries[#entries + 1] = entry end
end
local cap = tonumber(ARGV[3])
if #entries > cap then entries[cap + 2], entries[cap + 1] = nil, '${CROWDED}' end
if #entries == 0 then redis.call('DEL', KEYS[1]) else redis.call('SET', KEYS[1], table.concat(entries, ' '), 'EX', ARGV[4]) end
return 1`;
