// The tests of inference again, with nothing kept from one model call to the next but what is in Valkey.
import { afterAll, beforeAll, describe } from 'vitest';
import { redisState } from '../../src/node/redis.js';
import { asReplicas } from '../support/telemetry.js';
import { lacksValkey, startValkey, type Valkey } from './valkey.js';

describe.skipIf(lacksValkey)('with a process for each call', async () => {
  let valkey: Valkey;
  asReplicas.newState = (prefix) => redisState(valkey.admin, { prefix });
  beforeAll(async () => {
    valkey = await startValkey();
  });
  afterAll(() => valkey?.stop());

  await import('../inference/ahead.test.js');
  await import('../inference/flattened.test.js');
  await import('../inference/loops.test.js');
  await import('../inference/no-compaction.test.js');
  await import('../inference/shared-list.test.js');
  await import('../inference/mixed.property.test.js');
});
