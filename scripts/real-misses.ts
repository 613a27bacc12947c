// Prints how well misses are found in real sessions: npx tsx scripts/real-misses.ts [--list]
// The labels come from an exact comparison of whole lines, which a model has looked over. No person has.
import { type LostResults, refetched, sketchResult, withRoutineMarked } from '../src/engine/text/result-sketch.js';
import { realTranscripts } from './transcripts.js';

interface Result {
  place: number;
  lines: string[];
  sketch: string | undefined;
}

const linesOf = (text: string): string[] =>
  text
    .replace(/<system-reminder>[\s\S]*?<\/system-reminder>/g, '')
    .split('\n')
    .map((line) => line.replace(/^\s*\d+[→:\t-]/, '').trim())
    .filter((line) => line.length >= 12);
const sizeOf = (lines: string[]): number => lines.join('').length;
const sketchesOf = (results: Result[]): string[] => results.flatMap(({ sketch }) => sketch ?? []);

/** Which of `lines` are in a run of `length` lines that one of `results` has too. */
function seenIn(results: Result[], lines: string[], length: number): boolean[] {
  const runsOf = (all: string[]): string[] => all.map((_, at) => all.slice(at, at + length).join('\n'));
  const known = new Set(results.flatMap((result) => runsOf(result.lines)));
  const starts = runsOf(lines).map((run) => known.has(run));
  return lines.map((_, at) => starts.slice(Math.max(0, at - length + 1), at + 1).includes(true));
}

/**
 * A re-read is mostly lines that were lost: one by one, as a search gives them, or in runs, since a common line that is
 * held elsewhere does not hold this passage. It has changed if a new line stands between two that were seen.
 */
function label(lines: string[], lost: Result[], held: Result[]): { share: number; hasChanged: boolean } {
  const shares = [1, 4].map((length) => {
    const [gone, there] = [seenIn(lost, lines, length), seenIn(held, lines, length)];
    return sizeOf(lines.filter((_, at) => gone[at] && !there[at])) / (sizeOf(lines) || 1);
  });
  const pattern = seenIn([...lost, ...held], lines, 1).map((isSeen) => (isSeen ? 's' : 'n'));
  return { share: Math.max(...shares), hasChanged: /sn+s/.test(pattern.join('')) };
}

console.log('| transcript | results | reported | right | unchanged re-reads | found | changed re-reads | found |');
console.log('|---|--:|--:|--:|--:|--:|--:|--:|');
const all: { isReported: boolean; isReread: boolean; hasChanged: boolean; isSearch: boolean }[] = [];
function printRow(name: string, rows: typeof all): void {
  const groups = [
    rows.filter((row) => row.isReported),
    rows.filter((row) => row.isReread && !row.hasChanged),
    rows.filter((row) => row.isReread && row.hasChanged),
  ];
  const cells = groups.flatMap((group) => [group.length, group.filter((row) => row.isReported && row.isReread).length]);
  console.log(`| ${name} | ${rows.length} | ${cells.join(' | ')} |`);
}

for (const [name, events] of await realTranscripts()) {
  const first = all.length;
  let held: Result[] = [];
  const gone: Result[] = [];
  const lost: LostResults<number>[] = [];
  for (const event of events) {
    if (event.kind === 'compaction') {
      const taken = held.filter(({ place }) => place < event.keptFrom);
      const sketches = withRoutineMarked(sketchesOf(taken), sketchesOf(held), lost);
      held = held.slice(taken.length);
      gone.push(...taken);
      lost.push({ compaction: event.place, sketches });
    }
    if (event.kind !== 'result' || event.isError) continue;
    const lines = linesOf(event.text);
    if (lost.length > 0) {
      const miss = refetched(event.text, lost, () => sketchesOf(held));
      const { share, hasChanged } = label(lines, gone, held);
      // The same words from a tool that writes, builds or tests are news.
      const isReread =
        share > 0.5 && !/^(?:edit|write|todo|task)|\b(?:npm run|mix (?:test|compile|credo))/i.test(event.call);
      all.push({ isReported: miss !== undefined, isReread, hasChanged, isSearch: /\bgrep\b/i.test(event.call) });
      if (process.argv.includes('--list') && (miss || share > 0.5))
        console.log(
          event.place,
          { isReread, hasChanged },
          share.toFixed(2),
          miss?.share.toFixed(2),
          event.text.length,
          event.call.slice(0, 12),
          event.call.slice(12).slice(-80),
        );
    }
    held.push({ place: event.place, lines, sketch: sketchResult(event.text) });
  }
  printRow(name, all.slice(first));
}
printRow(
  'searches',
  all.filter((row) => row.isSearch),
);
printRow('all', all);

const percentOf = (rows: typeof all): string =>
  `${Math.round((100 * rows.filter((row) => row.isReported && row.isReread && !row.hasChanged).length) / rows.length)}%`;
const precision = percentOf(all.filter((row) => row.isReported));
const recall = percentOf(all.filter((row) => row.isReread && !row.hasChanged));
console.log(`\nModel-labelled, a miss being an unchanged re-read: precision ${precision}, recall ${recall}.`);
