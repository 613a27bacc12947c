import { plain } from '../base/terminal-text.js';
import { PACKAGE_NAME } from '../base/version.js';

/** One line about the command itself. It goes to standard error, apart from the result. */
export function say(message: string): void {
  process.stderr.write(`${PACKAGE_NAME}: ${plain(message)}\n`);
}

/** A path as it is typed in a command. */
export const asArgument = (path: string): string => (/^[\w./\\:][\w./\\:-]*$/.test(path) ? path : `"${path}"`);
