import { PACKAGE_NAME } from '../base/version.js';

/** Control characters, and those that reorder or break a line. */
const UNSAFE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

/** Text from a trace, an archive or a file name, made safe for one line of a terminal. */
export const plain = (text: string): string =>
  text.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** One line about the command itself. It goes to standard error, apart from the result. */
export function say(message: string): void {
  process.stderr.write(`${PACKAGE_NAME}: ${plain(message)}\n`);
}
