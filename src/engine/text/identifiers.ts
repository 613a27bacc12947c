// Strings that name one thing and cannot be guessed again: order numbers, hashes, paths, URLs, addresses.

import { LRUCache } from 'lru-cache';
import { hasOpaquePassage, type Passage } from '../../model/item.js';
import { hashOf, shortHash } from './hash.js';

const MAX_PER_TEXT = 64;
const [MIN_LENGTH, MAX_LENGTH] = [4, 256];

// Only from the first backslash of a run: trying from each would take quadratic time.
const LINE_BREAK = /(?<!\\)\\+[nr]/g;
const TAB = /(?<!\\)\\+t/g;
const BEFORE_SIGN = /(?<!\\)\\+(?=["/])/g;
const CODE_UNIT = /(?<!\\)\\+u([\da-f]{4})/g;
const WINDOWS_PATH = /\b[A-Za-z]:(?:\\{1,4}[\w.-]+){1,32}/g;
const [PLAIN, MARKED] = ['A-Za-z_À-ÖØ-öø-ɏЀ-ӿ~@+#$\\-', '\\d./'];
/** A URL, or a run of what the other identifiers are made of that is more than a word. */
const TOKEN = new RegExp(
  String.raw`\b[a-z]{2,12}://[\w.~:/?#@!$&+,;=%-]+|(?<![${PLAIN}${MARKED}])[${PLAIN}]*[${MARKED}][${PLAIN}${MARKED}]*`,
  'g',
);
const [LEADING, TRAILING] = ['#+-_', '.,;:!?/#+-_$'];

const EMAIL = /^[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}$/i;
/** Code is full of `a.b`, so a name without a folder needs an ending that is seldom a property's. */
const FILE_NAME =
  /^[^./]{2}[^/]*\.(?:[cm]?[jt]sx?|py|rb|rs|go|java|kt|cpp|cs|php|exs?|sh|sql|md|txt|ya?ml|toml|jsonl?|csv|html|css|xml|pdf|docx?|xlsx?|pptx?|png|jpe?g|svg|zip|gz)$/;
const PRODUCT = /^[A-Z][a-z]+\.js$/;
/** A shell's idiom, which nobody needs to remember. */
const DEVICE = /^\/dev\/(?:null|zero|u?random|std(?:in|out|err))$/;
const PATH =
  /^(?:~|\.\.?)?\/[^/]+\/[^/]|^(?:~|\.\.?)\/[^/]{2}|[^/]\/[^/]*\.[a-z][a-z\d]{0,5}$|^[a-z][\w.-]+(?:\/[\w.-]+){2}/;
const IP_ADDRESS = /^\d{1,3}(?:\.\d{1,3}){3}$/;
const DATE =
  /^(?:(?:19|20)\d\d[-/.]?[01]\d[-/.]?[0-3]\d(?:T.*)?|\d\d?[-/.](?:\d\d?|[A-Za-z]{3})[-/.]\d{2,4}|\d{4}[-/]\d\d?)$/;
/** Prices, measures, ranges, versions and round numbers. */
const QUANTITY =
  /^(?:\$.*|~?[\d.]+(?:-[\d.]+)?-?[a-z]{1,7}(?:[-/][a-z]+)*|v?\d+(?:\.\d+){1,2}|\d{1,4}-\d{1,4}|\d{1,3}0{3,}|(?:USD|EUR|GBP)[\d.]+)$/;
const HASH = /^(?=.*\d)(?=.*[a-f])[\da-f]{7,}$/;
const COLOUR = /^[\da-f]{6}$/i;
const CODE = /^[\w-]+$/;

/** Without JSON's escapes, and with one kind of slash. */
export function unescaped(text: string): string {
  if (!text.includes('\\')) return text;
  // In JSON the separators are doubled, and a lone backslash begins an escape.
  const withSlashes = (path: string): string => path.replaceAll(/\\+/.exec(path)?.[0] ?? '', '/');
  const plain = (text.includes(':\\') ? text.replace(WINDOWS_PATH, withSlashes) : text)
    .replace(LINE_BREAK, '\n')
    .replace(TAB, ' ')
    .replace(BEFORE_SIGN, '');
  if (!plain.includes('\\u')) return plain;
  return plain.replace(CODE_UNIT, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));
}

function isCode(token: string): boolean {
  if (!CODE.test(token)) return false;
  if (!/[a-z]/i.test(token)) return /^(?:\D*\d){6}/.test(token);
  // Not `base64`, `sha256` or `Int32Array`, but `INV-204`, `X7K9QP` and `cus_N4f8Tq2`.
  return (
    /^(?:\D*\d){4}/.test(token) ||
    /^[A-Z]{2,}-\d{3}|^[A-Z]{1,2}\d{3}/.test(token) ||
    /\d[A-Za-z]+\d.*[A-Z]|[A-Z].*\d[A-Za-z]+\d/.test(token)
  );
}

function isIdentifier(token: string): boolean {
  if (token.includes('://') || HASH.test(token) || IP_ADDRESS.test(token) || EMAIL.test(token)) return true;
  if (DATE.test(token) || QUANTITY.test(token) || PRODUCT.test(token) || DEVICE.test(token)) return false;
  return FILE_NAME.test(token) || PATH.test(token) || isCode(token);
}

/** Calls `visit` with each token that may be an identifier, without the punctuation around it, until it gives true. */
function someToken(text: string, visit: (token: string, isNumbered: boolean) => boolean): boolean {
  const plain = unescaped(text);
  TOKEN.lastIndex = 0;
  for (let found = TOKEN.exec(plain); found; found = TOKEN.exec(plain)) {
    const run = found[0];
    if (run.length > MAX_LENGTH) continue;
    let [start, end] = [0, run.length];
    while (start < end && (LEADING.includes(run.charAt(start)) || run[start] === '@')) start++;
    while (start < end && TRAILING.includes(run.charAt(end - 1))) end--;
    if (end - start >= MIN_LENGTH && visit(run.slice(start, end), run[0] === '#')) return true;
  }
  return false;
}

/** The first distinct identifiers of a text, which may be JSON. They are slices of it, so keep only their hashes. */
export function identifiersIn(text: string, limit = MAX_PER_TEXT): string[] {
  const found = new Set<string>();
  someToken(text, (token, isNumbered) => {
    if (isNumbered ? /^\d+$/.test(token) || (isIdentifier(token) && !COLOUR.test(token)) : isIdentifier(token))
      found.add(token);
    return found.size >= limit;
  });
  return [...found];
}

const isPath = (token: string): boolean => token.includes('/') && !token.includes('://');

function lastTwoNamesOf(path: string): string {
  const last = path.lastIndexOf('/');
  const start = last > 0 ? path.lastIndexOf('/', last - 1) + 1 : 0;
  return path.slice(start === 0 && path.startsWith('./') ? 2 : start);
}

/**
 * A path is known by its last two names, since a summary gives it from the project's root where the tool took it in full.
 * Letter case is left out, as people type a code either way.
 */
export function identifierHash(identifier: string): number {
  return shortHash(hashOf((isPath(identifier) ? lastTwoNamesOf(identifier) : identifier).toLowerCase()));
}

/** The hashes of all that may be an identifier in a text, also as a part of a path or a URL. */
function candidatesIn(text: string): Int32Array {
  const candidates = new Set<string>();
  someToken(text, (token) => {
    const names = token.split(/[/?#&=]/);
    for (const [index, name] of names.length > 1 ? names.entries() : []) {
      candidates.add(name);
      if (index > 0) candidates.add(`${names[index - 1]}/${name}`);
    }
    candidates.add(token);
    return false;
  });
  return Int32Array.from([...candidates].map(identifierHash));
}

/** A window is searched at each of its steps, and most of its texts were there at the last. They are known by their hash. */
const searched = new LRUCache<number, Int32Array>({
  maxSize: 8 * 2 ** 20,
  sizeCalculation: ({ byteLength }) => 250 + byteLength,
});
/** A shorter text is searched again, so that it takes no room. */
const MIN_REMEMBERED_LENGTH = 128;

function remembered(key: number, search: () => Int32Array): Int32Array {
  const known = searched.get(key);
  if (known) return known;
  const candidates = search();
  searched.set(key, candidates);
  return candidates;
}

const candidatesInText = (text: string): Int32Array =>
  text.length < MIN_REMEMBERED_LENGTH ? candidatesIn(text) : remembered(hashOf(text), () => candidatesIn(text));

const candidatesInAll = (texts: readonly string[]): Int32Array =>
  Int32Array.from(new Set(texts.flatMap((text) => [...candidatesInText(text)])));

const textsOf = (passage: Passage): string[] => passage.items().flatMap(({ parts }) => parts.map(({ text }) => text));

/** Those of `hashes` whose identifier a context holds nowhere; unknown if it cannot all be read. */
export function identifiersMissingFrom(context: readonly Passage[], hashes: Iterable<number>): Set<number> | undefined {
  if (hasOpaquePassage(context)) return undefined;
  const missing = new Set(hashes);
  const strikeOff = (search: () => Int32Array): void => {
    const candidates = missing.size > 0 ? search() : [];
    for (let at = 0; at < candidates.length; at++) missing.delete(candidates[at] as number);
  };
  for (const passage of context) {
    const { key } = passage;
    if (key !== undefined) strikeOff(() => remembered(key, () => candidatesInAll(textsOf(passage))));
    else for (const text of textsOf(passage)) strikeOff(() => candidatesInText(text));
  }
  return missing;
}
