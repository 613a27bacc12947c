// Prints the share of identifiers that real compactions kept: npx tsx scripts/real-identifiers.ts [--list]
import { identifierHash, identifiersIn, identifiersMissingFrom } from '../src/engine/text/identifiers.js';
import { readItems } from '../src/formats/history.js';
import { asPassages } from '../src/model/item.js';
import { realTranscripts, type TranscriptEvent } from './transcripts.js';

console.log('| transcript | removed | in the summary | anywhere in the context |\n|---|--:|--:|--:|');
for (const [name, events] of await realTranscripts()) {
  let context: TranscriptEvent[] = [];
  for (const event of events) {
    if (event.kind === 'compaction') {
      const given = context.filter(({ place, kind }) => place < event.keptFrom && (kind === 'user' || kind === 'call'));
      const removed = new Map(given.flatMap(({ text }) => identifiersIn(text)).map((id) => [identifierHash(id), id]));
      context = context.filter(({ place }) => place >= event.keptFrom);
      const shareIn = (held: TranscriptEvent[]): string => {
        const missing = identifiersMissingFrom(asPassages(readItems(held.map(({ text }) => text))), removed.keys());
        return `${Math.round(100 - (100 * (missing?.size ?? Number.NaN)) / removed.size)}%`;
      };
      console.log(`| ${name} | ${removed.size} | ${shareIn([event])} | ${shareIn([event, ...context])} |`);
      if (process.argv.includes('--list')) console.log([...removed.values()].join(' '));
    }
    context.push(event);
  }
}
