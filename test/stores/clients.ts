import { Cluster, Redis } from 'ioredis';
import { createClient, createCluster } from 'redis';

export interface Store {
  client: keyof typeof CLIENTS;
  port: number;
  prefix?: string;
}

const host = '127.0.0.1';
const ignore = () => {};

/** Each as its guide would make it. */
export const CLIENTS = {
  redis: (port: number) => createClient({ socket: { host, port } }).on('error', ignore).connect(),
  ioredis: (port: number) => new Redis(port, host).on('error', ignore),
  'redis cluster': (port: number) =>
    createCluster({ rootNodes: [{ socket: { host, port } }] })
      .on('error', ignore)
      .connect(),
  'ioredis cluster': (port: number) => new Cluster([{ host, port }]).on('error', ignore),
};
