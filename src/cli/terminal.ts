import { plain } from '../base/terminal-text.js';
import { PACKAGE_NAME } from '../base/version.js';

/** One line about the command itself. It goes to standard error, apart from the result. */
export function say(message: string): void {
  process.stderr.write(`${PACKAGE_NAME}: ${plain(message)}\n`);
}

/** A path as it is typed in a command. */
export const asArgument = (path: string): string => (/^[\w./\\:][\w./\\:-]*$/.test(path) ? path : `"${path}"`);

const WIDTH = 80;

/** Give a list of words where one may hold spaces. Text that does not apply makes no line. */
type Text = string | readonly string[] | false | undefined;

/** Breaks only between words, so that an id can be copied. */
export function paragraph(text: Text, indent = 0, hang = 0): string[] {
  const lines: string[] = [];
  for (const word of (typeof text === 'string' ? text.split(' ') : text || []).filter(Boolean).map(plain)) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length > 0 && longer.length <= WIDTH) lines[lines.length - 1] = longer;
    else lines.push(' '.repeat(indent + (lines.length > 0 ? hang : 0)) + word);
  }
  return lines;
}

/** The first column is set to the left, and the others to the right. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const cells = rows.map((row) => row.map(plain));
  const widthOf = (column: number): number => Math.max(...cells.map((row) => row[column]?.length ?? 0));
  const pad = (cell: string, at: number): string => (at === 0 ? cell.padEnd(widthOf(at)) : cell.padStart(widthOf(at)));
  return cells.map((row) => `  ${row.map(pad).join(' ')}`.trimEnd());
}

/** With a blank line between them. An empty one is left out. */
export const fromSections = (sections: readonly (readonly string[])[]): string =>
  sections.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n');
