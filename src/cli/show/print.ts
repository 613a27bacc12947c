import { plain, quoted } from '../../base/terminal-text.js';
import type { Listed } from '../../node/archive/listing.js';
import { conversationsAmong } from '../../node/facts/conversations.js';
import { markerOf } from '../../node/facts/marks.js';
import type { PastCompaction, RemovedText } from '../../node/facts/past-compaction.js';
import { placeOf } from '../../node/facts/wording.js';
import type { Fate } from '../lost/follow.js';
import { clipped, describeRest, forReading } from '../lost/words.js';
import { describeRemoved, formatCount, join } from '../report/format.js';
import { headingOf, inConversation, timeOf } from './words.js';

const MAX_LINE_LENGTH = 200;
const MAX_IDENTIFIERS = 10;
/** Of the removed messages: the last so many, with so many lines of each. */
const [MAX_MESSAGES, MAX_LINES] = [20, 5];

const labelOf = ({ type, fate, truncated, wasShown }: RemovedText): string =>
  join([
    placeOf(type),
    fate === 'modified' && 'shortened',
    truncated && 'archived in part',
    wasShown === false && 'not shown to the summariser',
  ]);

const isConversation = ({ type }: RemovedText): boolean => type === 'user_message' || type === 'assistant_message';

function* statementLines(fates: readonly Fate[], isWhole: boolean): Iterable<string> {
  const { listed, rest } = forReading(fates, isWhole);
  if (fates.length > 0) yield '\nWhat the user had said:';
  for (const { fate, text } of listed)
    yield plain(`  ${fate.padEnd(8)} ${clipped(text, isWhole ? Infinity : MAX_LINE_LENGTH)}`);
  if (rest.length > 0)
    yield `  ${listed.length > 0 ? 'And ' : ''}${describeRest(rest)}, of which ${rest.filter(({ fate }) => fate === 'dropped').length} dropped.`;
}

function* replacementLines({ summary, added, gap }: PastCompaction): Iterable<string> {
  if (summary !== undefined)
    yield* summary.trim() === '' ? ['\nThe summary is empty.'] : ['\nSummary:', ...quoted(summary, '  ')];
  else if (added) yield* ['\nPut in their place:', ...added.flatMap((text) => quoted(text, '  '))];
  else yield gap === 'unreadable' ? '\nIts summary cannot be read.' : '\nThe archive has no summary for it.';
}

function* itemLines(compaction: PastCompaction, isWhole: boolean): Iterable<string> {
  const { removed } = compaction;
  const mark = markerOf(compaction);
  const shown = isWhole ? removed : removed.filter(isConversation).slice(-MAX_MESSAGES);
  yield `\nRemoved, ${formatCount(removed.length, 'item')}:`;
  let isCut = shown.length < removed.length;
  for (const item of shown) {
    const stretches = mark(item).map(({ text, lost }) => (lost ? `[[${text}]]` : text));
    const lines = quoted(stretches.join(''), '  ');
    const isLong = !isWhole && lines.length > MAX_LINES;
    isCut ||= isLong;
    yield* [`  ${labelOf(item)}`, ...(isLong ? [...lines.slice(0, MAX_LINES - 1), '  …'] : lines)];
  }
  const folded: Record<string, number> = {};
  for (const { type } of removed.filter((item) => !isWhole && !shown.includes(item)))
    folded[type] = (folded[type] ?? 0) + 1;
  if (shown.length < removed.length) yield plain(`  Folded: ${describeRemoved(folded)}.`);
  if (isCut) yield '  --all prints everything.';
}

/** `fates` are those of the user's statements in this compaction. `isWhole` folds nothing. */
export function* compactionLines(
  compaction: PastCompaction,
  fates: readonly Fate[],
  isWhole: boolean,
): Iterable<string> {
  const { lostPins = [], lostIdentifiers = [], unapplied } = compaction;
  yield plain(headingOf(compaction));
  if (unapplied) yield 'It failed or was skipped after this was archived, so these items may not have been removed.';
  yield* statementLines(fates, isWhole);
  yield* replacementLines(compaction);

  if (!unapplied && lostPins.length + lostIdentifiers.length > 0) {
    const named = isWhole ? lostIdentifiers : lostIdentifiers.slice(0, MAX_IDENTIFIERS);
    yield '\nNo longer in the context, and marked [[so]] below:';
    for (const pin of lostPins) yield plain(`  lost pin: ${pin}`);
    for (const identifier of named) yield plain(`  lost identifier: ${identifier}`);
    if (named.length < lostIdentifiers.length)
      yield `  And ${formatCount(lostIdentifiers.length - named.length, 'more identifier')}.`;
  }
  yield* itemLines(compaction, isWhole);
}

function listLine(entry: Listed): string {
  const { compactionId, archivedAt, itemCount, summary, lostPins, lostIdentifiers, unapplied } = entry;
  const facts = [
    formatCount(itemCount, 'item'),
    summary !== undefined && 'a summary',
    !unapplied && lostPins && formatCount(lostPins.length, 'lost pin'),
    !unapplied && lostIdentifiers && formatCount(lostIdentifiers.length, 'lost identifier'),
    unapplied && 'not applied',
  ];
  return plain(join([compactionId, timeOf(archivedAt), join(facts)], '  '));
}

export function* listLines(entries: readonly Listed[]): Iterable<string> {
  for (const conversation of conversationsAmong(entries)) {
    yield inConversation(conversation[0]);
    if (conversation[0].project) yield plain(`  ${conversation[0].project}`);
    for (const entry of conversation) yield `  ${listLine(entry)}`;
    yield '';
  }
  yield 'To read one: otel-compaction show ID';
}
