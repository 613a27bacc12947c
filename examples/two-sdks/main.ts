import { relative } from 'node:path';
import { ATTR_GEN_AI_COMPACTION_OUTCOME } from 'otel-compaction/semconv';
import { traceLostFact } from './lost-fact.js';
import { DEMO_FOLDER, runDemo } from './run.js';
import { sideBySide } from './side-by-side.js';

console.log('One travel agent books a trip on two real SDKs, against scripted models on loopback.\n');
const run = await runDemo();

const applied = run.spans.filter((span) => span.attributes[ATTR_GEN_AI_COMPACTION_OUTCOME] === 'applied');
if (applied.length !== 2) throw new Error(`Each agent should compact once, but there are ${applied.length} spans.`);

console.log(sideBySide(applied));
console.log(
  '\nwrite: the store lost the originals. view: the store keeps them, and a marker hides them from the model.',
);

console.log('\nDid it hurt? The user asks for a detail that only an earlier tool result held.\n');
for (const [index, line] of (await traceLostFact(run)).entries()) console.log(`${index + 1}. ${line}`);
console.log(`\nThe archive is under ${relative('.', DEMO_FOLDER)}.`);
