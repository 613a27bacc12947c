// What an archive needs of the place that it is kept in. A path is `<folder>/<name>`. Several processes may share the
// place, so nothing is appended or locked, and a file may go at any time.

import { text } from 'node:stream/consumers';

export interface ArchiveFile {
  /** Where it is, for an error message. */
  readonly location: string;
  /** Throws an error with the code `ENOENT` if it is not there. Asked for the header, it may stop after that line. */
  read(part?: 'header'): AsyncIterable<Uint8Array>;
}

export interface ListedFile extends ArchiveFile {
  readonly name: string;
  /** `writtenAt` is in epoch milliseconds. */
  stat(): Promise<{ readonly size: number; readonly writtenAt: number } | undefined>;
}

export interface Folder {
  readonly name: string;
  files(): Promise<ListedFile[]>;
}

export type FileFilter = (file: ListedFile) => boolean | Promise<boolean>;

export interface Turn {
  readonly signal: AbortSignal | undefined;
  /** The memory that the write holds while it waits. */
  bytes(): number;
}

export interface Storage {
  /** How many files one search or deletion may read at once. */
  readonly readsAtOnce: number;
  file(path: string): ArchiveFile;
  folder(name: string): Folder;
  folders(prefix: string): AsyncIterable<Folder>;
  /** A reader sees all of the file or none of it. Gives its size. `isDurable`: it is to outlast a power cut. */
  write(path: string, lines: readonly string[], isDurable: boolean): Promise<number>;
  /** For a file whose content has moved, so that old versions may stay. */
  remove(path: string): Promise<void>;
  /** Leaves no trace of the folder's files, or of those chosen, or rejects. Gives the names of those that were there. */
  erase(folder: string, isChosen?: FileFilter): Promise<string[]>;
  /** Runs all the steps of one entry's write, when there is room for them beside the host's own work. */
  inTurn<Result>(work: () => Promise<Result>, turn: Turn): Promise<Result>;
  /** Whether this process should make the scan that falls due once in this time. */
  claimScan(intervalMs: number): Promise<boolean>;
}

/** The storage as a whole is down or refuses us. To pass over the file would make that read as "nothing found". */
export class StorageError extends Error {}

export type PassOver = (error: Error) => undefined;

/** Makes a `catch` for the faults of one file. */
export const passingOver =
  (tell: (error: Error) => void = () => {}): PassOver =>
  (error) => {
    if (error instanceof StorageError) throw error;
    tell(error);
  };

/** For a `catch`: another process may delete a file at any time. */
export function unlessMissing(error: unknown): undefined {
  if ((error as { code?: unknown }).code !== 'ENOENT') throw error;
}

/** A note is a file that holds a time, in epoch milliseconds. One that a power cut has emptied is long past. */
export function readNote(file: ArchiveFile): Promise<number | undefined> {
  return text(file.read()).then(Number, unlessMissing);
}
