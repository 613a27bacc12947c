import { createReadStream, statSync } from 'node:fs';
import { resolve, sep } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { sum } from '../../base/lists.js';
import { UserError } from '../command.js';
import { say } from '../terminal.js';
import { DocumentSplitter, REQUEST_START } from './documents.js';
import { findFiles, lastRecording, STANDARD_INPUT } from './files.js';
import { BINARY, isBinary, type OtherKind, otherKindOf, requestsIn } from './kinds.js';
import { isReadable } from './layout.js';
import { Progress } from './progress.js';
import { readRequest } from './request.js';
import type { Signal } from './signals.js';
import { type Packing, textOf } from './text.js';

export interface ReadSummary {
  files: string[];
  /** All of them, the unrelated ones too. */
  spans: number;
  skippedLines: number;
  /** More than the torn last line of a plain file could not be read, so finding nothing is no pass. */
  isIncomplete: boolean;
}

type OnSignal = (signal: Signal) => void;

const nameOf = (file: string): string => (file === STANDARD_INPUT ? 'standard input' : file);

const CUT_GZIP = 'its gzip is cut short';

interface Reading {
  readonly onSignal: OnSignal;
  readonly progress: Progress;
  readonly summary: ReadSummary;
}

/**
 * The first document decides what kind of file it is. After that, a line that cannot be read is only skipped.
 * A file that was not named, but found in a folder, is of another kind only if no request follows.
 */
async function readFile(file: string, isNamed: boolean, reading: Reading): Promise<OtherKind | undefined> {
  const { onSignal, progress, summary } = reading;
  let packing = 'plain' as Packing;
  let isOtlp = false;
  let otherKind: OtherKind | undefined;
  let endsTorn = false;
  let skipped = 0;
  let firstSkipped = 0;
  const skip = (line: number): void => {
    if (skipped++ === 0) firstSkipped = line;
  };
  const splitter = new DocumentSplitter({
    onDocument(document, line) {
      const requests = requestsIn(document);
      if (!requests && !isOtlp) otherKind ??= otherKindOf(document);
      if (otherKind && isNamed) throw new UserError(otherKind.cause);
      if (requests) isOtlp = true;
      if (!requests?.every(isReadable)) skip(line);
      for (const request of requests ?? []) summary.spans += readRequest(request, `${nameOf(file)}:${line}`, onSignal);
    },
    onDamaged(text, line, isTorn) {
      endsTorn = isTorn;
      // A process that was killed in its first write leaves one torn line. A longer document is all that the file has.
      isOtlp ||= REQUEST_START.test(text) && !text.includes('\n');
      if (isOtlp) skip(line);
      else if (packing === 'cut gzip') throw new UserError(CUT_GZIP);
      else if (/^(?:\{|\[\s*\{)/.test(text))
        throw new UserError(`the JSON that starts at line ${line} is invalid or cut short`);
      else throw new UserError(`line ${line} is plain text, not OTLP JSON`);
    },
  });

  let isStart = true;
  const bytes = progress.watch(file === STANDARD_INPUT ? process.stdin : createReadStream(file));
  for await (const text of textOf(bytes, (found) => {
    packing = found;
  })) {
    if (isStart && isBinary(text.slice(0, 64))) throw new UserError(BINARY);
    isStart = false;
    splitter.write(text);
  }
  splitter.end();
  const isCut = packing === 'cut gzip';
  if (!isOtlp && otherKind && !isCut) return otherKind;
  if (!isOtlp) throw new UserError(isCut ? CUT_GZIP : 'it is empty');

  summary.skippedLines += skipped;
  summary.isIncomplete ||= isCut || skipped > (endsTorn && packing === 'plain' ? 1 : 0);
  progress.clear();
  const others = skipped > 1 ? `, and ${skipped - 1} more` : '';
  if (skipped > 0)
    say(`${nameOf(file)}: skipped line ${firstSkipped}, which is cut short or is not OTLP JSON${others}`);
  if (isCut) say(`${nameOf(file)}: ${CUT_GZIP}, so the rest of it is missing`);
  return undefined;
}

export function withFileName(error: unknown, file: string): unknown {
  if (!(error instanceof UserError || (error instanceof Error && 'errno' in error))) return error;
  const isGzip = 'code' in error && String(error.code).startsWith('Z_');
  return new UserError(`${nameOf(file)}: ${isGzip ? `its gzip is damaged (${error.message})` : error.message}`);
}

/** Streams OTLP JSON from files, folders or `-`, and hands over what concerns compaction. No paths: the last recording in `dir`. */
export async function readSignals(named: readonly string[], onSignal: OnSignal, dir?: string): Promise<ReadSummary> {
  // V8 would let the heap grow to four times what is live, which after one large document is most of the budget.
  setFlagsFromString('--heap-growing-percent=5');
  // And it would double the young generation up to 48 MB or more, since so much survives.
  setFlagsFromString('--semi-space-growth-factor=1');
  const paths = named.length > 0 ? named : [await lastRecording(dir)];
  const files = await findFiles(paths);
  const summary: ReadSummary = { files: [], spans: 0, skippedLines: 0, isIncomplete: false };
  const total = files.includes(STANDARD_INPUT) ? 0 : sum(files.map((file) => statSync(file).size));
  const progress = new Progress(total);
  for (const file of files) {
    const otherKind = await readFile(file, paths.includes(file), { onSignal, progress, summary })
      .catch((error) => Promise.reject(withFileName(error, file)))
      .finally(() => progress.clear());
    if (otherKind) say(`passed over ${file}: ${otherKind.cause}`);
    else summary.files.push(file);
    if (otherKind?.isTelemetry) summary.isIncomplete = true;
  }
  for (const folder of paths) {
    const isInside = (file: string): boolean => resolve(file).startsWith(resolve(folder) + sep);
    if (files.some(isInside) && !summary.files.some(isInside))
      throw new UserError(`${folder}: no file in it is OTLP JSON`);
  }
  return summary;
}
