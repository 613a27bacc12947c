// Real sessions, from the folder that OTEL_COMPACTION_REFERENCE names. They are others' data, and not in this repository.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const reference = process.env.OTEL_COMPACTION_REFERENCE;

/** The files whose names begin with `agent`. */
export const realSessions = (agent: string): string[] =>
  reference === undefined
    ? []
    : ['sessions', 'transcripts'].flatMap((folder) =>
        readdirSync(join(reference, folder))
          .filter((name) => name.startsWith(agent))
          .map((name) => join(reference, folder, name)),
      );

/** With other ids and in another year, so that it is a session of its own. */
const asCopy = (text: string, copy: number): string =>
  text
    .replace(/"[\da-f]{4}(?=[\da-f]{4}-[\da-f]{4}-)/g, `"${copy.toString(16).padStart(4, '0')}`)
    .replaceAll('"msg_', `"msg_${copy}_`)
    .replace(/"(20\d\d)(?=-\d\d-\d\dT)/g, (_, year) => `"${Number(year) + copy}`);

/** Fills a new folder with copies of `files`, until it has about this size. */
export function writeCopies(folder: string, files: readonly string[], bytes: number): void {
  mkdirSync(folder);
  const texts = files.map((file) => readFileSync(file, 'utf8'));
  for (let copy = 0, written = 0; written < bytes; copy++) {
    const text = asCopy(texts[copy % texts.length] as string, copy);
    writeFileSync(join(folder, `${copy}.jsonl`), text);
    written += Buffer.byteLength(text);
  }
}
