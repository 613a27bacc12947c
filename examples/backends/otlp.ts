import { randomUUID } from 'node:crypto';
import { NodeSDK, resources } from '@opentelemetry/sdk-node';
import { CompactionInstrumentation } from 'otel-compaction';

const compaction = new CompactionInstrumentation();
const instance = resources.resourceFromAttributes({ 'service.instance.id': randomUUID() });
const sdk = new NodeSDK({
  serviceName: 'travel-agent',
  resource: resources.defaultResource().merge(instance),
  instrumentations: [compaction],
});
sdk.start();

// Stands in for the app.
const history = ['Find a flight', 'Make it Tuesday', 'Book it'].map((content) => ({ role: 'user', content }));
await compaction.traceCompaction({ items: history, trigger: 'manual', effect: 'write' }, async () => history.slice(-1));

await sdk.shutdown();
