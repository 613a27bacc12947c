// The commands that read a session, a recording or an archive.
import { ok } from 'node:assert/strict';
import { join } from 'node:path';
import { command, inScratch, medianRuns, type Run } from '../command-line.js';
import { megabytes, type Row } from '../figures.js';
import { realSessions, writeCopies } from '../workloads/real-sessions.js';
import { writeTranscript } from '../workloads/transcripts.js';

const USUAL_BYTES = 4e6;
const ON_A_SESSION: readonly ((name: string) => string[])[] = [
  (name) => ['lost', `${name}.jsonl`],
  (name) => ['lost', '--dir', name],
  (name) => ['tune', '--dir', name],
  (name) => ['report', '--dir', name],
  (name) => ['report', '--html', `${name}.html`, '--dir', name],
];
/** Of copies of real Claude Code sessions, which then have about 200 compactions. */
const ARCHIVED_BYTES = 3.1e8;
const ON_AN_ARCHIVE = [
  ['search', 'the purple giraffe', 0.6],
  ['explain', 'never use the purple giraffe', 0.9],
  ['lost', undefined, undefined],
] as const;

const inWords = ({ seconds, bytes }: Run): string => `${seconds.toFixed(2)} s, ${megabytes(bytes)}`;

async function* onASession(folder: string): AsyncIterable<Row> {
  for (const [name, times] of Object.entries({ usual: 1, large: 10 })) {
    writeTranscript(join(folder, `${name}.jsonl`), 'pi', times * USUAL_BYTES);
    await command(folder, 'import', `${name}.jsonl`, '--archive', '--dir', name);
  }
  for (const argsFor of ON_A_SESSION) {
    const on = (name: string) => (): Promise<Run> => command(folder, ...argsFor(name));
    const [usual, large] = await medianRuns([on('usual'), on('large')]);
    yield {
      work: `\`${argsFor('S').join(' ')}\`, where S has 4 MB`,
      ours: inWords(usual),
      beside: `at ten times that ${inWords(large)}`,
      target: 'under 1 s, and linear',
      isMet: usual.seconds < 1 && large.seconds < 11 * usual.seconds,
    };
  }
}

async function* onAnArchive(folder: string): AsyncIterable<Row> {
  writeCopies(join(folder, 'sessions'), realSessions('claude'), ARCHIVED_BYTES);
  const compactions = /\d+ compactions/.exec((await command(folder, 'import', 'sessions', '--archive')).printed)?.[0];
  ok(compactions);
  for (const [name, text, limit] of ON_AN_ARCHIVE) {
    const [run] = await medianRuns([() => command(folder, name, ...(text ? [text] : []))]);
    yield {
      work: `\`${name}\` in ${compactions} of real sessions`,
      ours: inWords(run),
      beside: '',
      target: limit ? `≤ ${limit} s` : '',
      isMet: limit && run.seconds <= limit,
    };
  }
}

export async function* reading(): AsyncIterable<Row> {
  yield* inScratch(onASession);
  if (realSessions('claude').length > 0) yield* inScratch(onAnArchive);
}
