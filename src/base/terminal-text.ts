/** Control characters, and those that reorder or break a line. */
const UNSAFE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

/** Text from a trace, an archive or a file name, made safe for one line of a terminal. */
export const plain = (text: string): string =>
  text.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** Each of its lines is set off by a bar, so that none can pass for one of ours. */
export const quoted = (text: string, indent: string): string[] =>
  text.split(/\r?\n/).map((line) => `${indent}| ${plain(line.replaceAll('\t', '  '))}`.trimEnd());
