// One run's folder. Beside the recordings it holds hidden files, which last until the command has ended: notes, on which
// the last line is based, drafts of the spans that are still open, and the archive entries that an exit cut off.

import { createHash } from 'node:crypto';
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join, resolve } from 'node:path';
import { RECORDINGS } from '../command.js';

/** The variables by which the command tells its processes where to write. */
export const ENV_RUN_FOLDER = 'OTEL_COMPACTION_RECORDING';
/** A JSON list of texts. */
export const ENV_PINS = 'OTEL_COMPACTION_RECORDING_PINS';
export const ENV_ARCHIVE_FOLDER = 'OTEL_COMPACTION_RECORDING_ARCHIVE';

export const OWNER_FILE = { mode: 0o600 };
export const OWNER_FOLDER = 0o700;
const NOTE = /^\.(\w+)-[0-9a-f]{16}\.note$/;
const DRAFT = /^\.((\d+)-[0-9a-f]{8})-[0-9a-f]{16}\.draft$/;

export type NoteKind =
  | 'process'
  | 'uninferred'
  | 'hidden'
  | 'remote'
  | 'pinned'
  | 'matched'
  | 'lost'
  | 'problem'
  | 'unwritten'
  | 'port'
  | 'failure';

export interface Draft {
  readonly pid: number;
  /** Moves it into the recording of its process. */
  adopt(): void;
}

/** It sorts after those of all earlier runs. */
export const newRunPath = (dir: string, suffix: string | number = process.pid): string =>
  resolve(dir, RECORDINGS, `${new Date().toISOString().replace(/[:.]/g, '-')}-${suffix}`);

export function makeRunFolder(folder: string): string {
  mkdirSync(folder, { recursive: true, mode: OWNER_FOLDER });
  // In here, since the folders above may hold the user's own files.
  writeFileSync(join(folder, '.gitignore'), '*\n', OWNER_FILE);
  return folder;
}

/** A `writer` is a process id and eight hex digits, since threads share that id and containers reuse it. */
export const recordingPath = (folder: string, writer: string): string => join(folder, `${writer}.jsonl`);

export const draftPath = (folder: string, writer: string, key: string): string =>
  join(folder, `.${writer}-${key}.draft`);

export const entriesPath = (folder: string, writer: string): string => join(folder, `.${writer}.entries`);

/** The app may have deleted the folder. */
export function namesIn(folder: string): string[] {
  return statSync(folder, { throwIfNoEntry: false }) ? readdirSync(folder).sort() : [];
}

const filesEndingIn = (ending: string, folder: string): string[] =>
  namesIn(folder).flatMap((name) => (name.endsWith(ending) ? [join(folder, name)] : []));

export const entryFilesIn = (folder: string): string[] => filesEndingIn('.entries', folder);

/** Those that something was written to. */
export const recordingsIn = (folder: string): string[] =>
  filesEndingIn('.jsonl', folder).filter((file) => statSync(file).size > 0);

/** All of the lines or none, so that a full disk leaves no torn one. */
export function appendWhole(path: string, lines: string): void {
  const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  try {
    appendFileSync(path, lines, OWNER_FILE);
  } catch (error) {
    if (statSync(path, { throwIfNoEntry: false })) truncateSync(path, size);
    throw error;
  }
}

/** Equal notes share a file. Its name has the kind, since a full disk may still take an empty file. */
const notePath = (folder: string, kind: NoteKind, text: string): string =>
  join(folder, `.${kind}-${createHash('sha256').update(text).digest('hex').slice(0, 16)}.note`);

/** Deletes a note, and says whether it was there. */
export function takeNote(folder: string, kind: NoteKind, text: string): boolean {
  const path = notePath(folder, kind, text);
  const isThere = existsSync(path);
  if (isThere) rmSync(path, { force: true });
  return isThere;
}

export function writeNote(folder: string, kind: NoteKind, text: string): void {
  try {
    writeFileSync(notePath(folder, kind, text), text, { ...OWNER_FILE, flag: 'wx' });
  } catch {
    // It is there already, or there is nowhere to say it.
  }
}

/** Reads the notes and deletes them. */
export function takeNotes(folder: string): Partial<Record<NoteKind, string[]>> {
  const notes: Partial<Record<string, string[]>> = {};
  for (const name of namesIn(folder)) {
    const kind = NOTE.exec(name)?.[1];
    if (!kind) continue;
    notes[kind] = [...(notes[kind] ?? []), readFileSync(join(folder, name), 'utf8')].sort();
    rmSync(join(folder, name));
  }
  return notes;
}

export function draftsIn(folder: string): Draft[] {
  return namesIn(folder).flatMap((name) => {
    const [, writer, pid] = DRAFT.exec(name) ?? [];
    if (!writer) return [];
    const adopt = (): void => {
      const lines = readFileSync(join(folder, name), 'utf8');
      rmSync(join(folder, name));
      if (lines.endsWith('\n')) appendWhole(recordingPath(folder, writer), lines);
    };
    return [{ pid: Number(pid), adopt }];
  });
}

export function isWritable(folder: string): boolean {
  const probe = join(folder, '.probe');
  try {
    writeFileSync(probe, '\n', OWNER_FILE);
    return true;
  } catch {
    return false;
  } finally {
    rmSync(probe, { force: true });
  }
}
