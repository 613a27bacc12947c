import { plain } from '../../../base/terminal-text.js';
import { excerpt } from '../../../node/facts/excerpt.js';

/** Only `html` makes one, so a string from a trace cannot pass for markup. */
class Markup {
  constructor(readonly source: string) {}
}

export type { Markup };

/** Strings are text. `false` and `undefined` leave a blank. */
export type Content = Markup | string | number | false | undefined | readonly Content[];

/** An id in a trace can be of any length. */
const MAX_TEXT_LENGTH = 1_000;

const escaped = (text: string): string =>
  plain(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

function toSource(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (Array.isArray(content)) return content.map(toSource).join('');
  if (content === false || content === undefined) return '';
  return escaped(excerpt(String(content), MAX_TEXT_LENGTH));
}

/** A text of any length, with its lines and tabs. */
export const prose = (text: string): Markup => new Markup(text.replaceAll('\r\n', '\n').replace(/[^\n\t]+/g, escaped));

/** For a file of this package's own. */
export const ownSource = (source: string): Markup => new Markup(source);

/** Escapes every value. Put values only between tags or in quoted attributes, and never in a URL or a style. */
export function html(template: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(template.map((part, index) => part.replace(/\n +/g, '\n') + toSource(values[index])).join(''));
}
