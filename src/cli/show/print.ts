import { plain, quoted } from '../../base/terminal-text.js';
import type { Listed } from '../../node/archive/reader.js';
import { conversationsAmong } from '../../node/facts/conversations.js';
import { markerOf } from '../../node/facts/marks.js';
import type { PastCompaction, RemovedText } from '../../node/facts/past-compaction.js';
import { placeOf } from '../../node/facts/wording.js';
import { counted, headingOf, inConversation, timeOf } from './words.js';

const labelOf = ({ type, fate, truncated, wasShown }: RemovedText): string =>
  [
    placeOf(type),
    fate === 'modified' && 'shortened',
    truncated && 'archived in part',
    wasShown === false && 'not shown to the summariser',
  ]
    .filter(Boolean)
    .join(', ');

export function* compactionLines(compaction: PastCompaction): Iterable<string> {
  const { summary, removed, lostPins = [], lostIdentifiers = [], unapplied } = compaction;
  yield plain(headingOf(compaction));
  if (unapplied) yield 'It failed or was skipped after this was archived, so these items may not have been removed.';
  if (summary === undefined) yield '\nThe archive has no summary for it.';
  else yield* summary.trim() === '' ? ['\nThe summary is empty.'] : ['\nSummary:', ...quoted(summary, '  ')];

  if (!unapplied && lostPins.length + lostIdentifiers.length > 0) {
    yield '\nNo longer in the context, and marked [[so]] below:';
    for (const pin of lostPins) yield plain(`  lost pin: ${pin}`);
    for (const identifier of lostIdentifiers) yield plain(`  lost identifier: ${identifier}`);
  }
  yield `\nRemoved, ${counted(removed.length, 'item')}:`;
  const mark = markerOf(compaction);
  for (const item of removed) {
    yield `  ${labelOf(item)}`;
    const stretches = mark(item.text).map(({ text, lost }) => (lost ? `[[${text}]]` : text));
    yield* quoted(stretches.join(''), '  ');
  }
}

function listLine(entry: Listed): string {
  const { compactionId, archivedAt, itemCount, summary, lostPins, lostIdentifiers, unapplied } = entry;
  const facts = [
    counted(itemCount, 'item'),
    summary !== undefined && 'a summary',
    !unapplied && lostPins && counted(lostPins.length, 'lost pin'),
    !unapplied && lostIdentifiers && counted(lostIdentifiers.length, 'lost identifier'),
    unapplied && 'not applied',
  ];
  const columns = [compactionId, timeOf(archivedAt), facts.filter(Boolean).join(', ')];
  return plain(columns.filter(Boolean).join('  '));
}

export function* listLines(entries: readonly Listed[]): Iterable<string> {
  for (const conversation of conversationsAmong(entries)) {
    yield inConversation(conversation[0]);
    for (const entry of conversation) yield `  ${listLine(entry)}`;
    yield '';
  }
  yield 'To read one: otel-compaction show ID';
}
