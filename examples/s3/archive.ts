// Keeps what a compaction removed in a bucket, and finds it again: ARCHIVE_BUCKET=my-bucket npx tsx examples/s3/archive.ts
import { S3Client } from '@aws-sdk/client-s3';
import { CompactionInstrumentation } from 'otel-compaction';
import { s3Archive } from 'otel-compaction/s3';

const bucket = process.env.ARCHIVE_BUCKET ?? 'my-bucket';

const archive = s3Archive({ client: new S3Client(), bucket, prefix: 'agents/support' });
const compaction = new CompactionInstrumentation({ archive });

const items = ['The door code is 4711.', 'What is the weather like?'].map((content) => ({ role: 'user', content }));
await compaction.traceCompaction({ items, conversationId: 'trip' }, async () => items.slice(-1));
await compaction.flush();

for (const { item } of await compaction.recall('door code', { conversationId: 'trip' }))
  console.log(JSON.stringify(item));
