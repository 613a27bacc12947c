import { parseJson } from '../../base/json.js';
import { MAY_BE_RESPELT } from '../../base/regexp.js';
import { withoutBase64 } from '../../engine/tokens/base64.js';

const SLICE = 65_536;
/** A shorter text turns up by chance in any image or ciphertext. */
const SHORTEST_IN_BASE64 = 12;
/** How SDKs label an item or a part. Nobody said these. */
const LABEL =
  /^(?:user|assistant|model|system|developer|human|ai|tool|function|message|(?:input_|output_)?text|function_call(?:_output|_result)?|tool[-_](?:use|call|result))$/;
/** Where SDKs keep a tool's own arguments or result as an object. */
const PAYLOAD_KEYS = new Set(['args', 'arguments', 'input', 'response']);
const ESCAPE = /\\(?:u[0-9a-fA-F]{4}|["\\/nrt])/g;

const parsed = (text: string): unknown => (/^\s*[[{"]/.test(text) ? parseJson(text) : undefined);

/**
 * The values in an item, in order, with those of any JSON that its strings hold. Field names count only in that JSON and
 * in a tool's own data: the rest are the SDK's, and every item has them. It uses no recursion.
 */
export function* wordsOf(item: unknown, opensJson = true): Generator<string> {
  const stack = [{ value: item, isOwn: false }];
  for (let next = stack.pop(); next; next = stack.pop()) {
    const { value, isOwn } = next;
    if (typeof value === 'object' && value !== null) {
      // The AI SDK wraps a result as { type: 'json', value }.
      const isWrapper = 'type' in value && (value.type === 'json' || value.type === 'error-json');
      for (const [key, inner] of Object.entries(value).reverse()) {
        const isLabel = (key === 'role' || key === 'type') && typeof inner === 'string' && LABEL.test(inner);
        if (isLabel) continue;
        stack.push({ value: inner, isOwn: isOwn || isWrapper || PAYLOAD_KEYS.has(key) });
        if (isOwn && !Array.isArray(value)) stack.push({ value: key, isOwn });
      }
    } else if (value !== null && value !== undefined) {
      const inner = opensJson && typeof value === 'string' ? parsed(value) : undefined;
      if (inner === undefined) yield String(value);
      else stack.push({ value: inner, isOwn: true });
    }
  }
}

/**
 * One spelling for all that differ in white space, letter case or Unicode's canonical form. It goes through lower case
 * for ẞ, and ends in upper, since a lower-case sigma depends on what follows. The Turkish İ and ı are I.
 */
export function folded(text: string): string {
  const bare = text.replace(/\s+/g, '');
  if (!MAY_BE_RESPELT.test(bare)) return bare.toUpperCase();
  return bare
    .normalize('NFD')
    .toLowerCase()
    .toUpperCase()
    .replace(/I\u0307+/g, 'I')
    .normalize('NFC');
}

/** Moves a cut past what belongs to the character before it: a low surrogate, marks, a Hangul vowel or final. */
const cutFrom = (text: string, at: number): number =>
  at + (/^[\udc00-\udfff]?[\p{M}\u1160-\u11ff]{0,30}/u.exec(text.slice(at, at + 64))?.[0].length ?? 0);

/** Each way in which the item may spell `needle`. */
function* textsOf(item: unknown, needle: string): Generator<string> {
  for (const text of wordsOf(item)) {
    yield text;
    // JSON that was cut short, or that sits in a sentence, does not parse.
    if (text.includes('\\"') || text.includes('":')) yield text.replace(ESCAPE, (code) => JSON.parse(`"${code}"`));
  }
  // Parsing respells 1.50 and rounds a long number, and a quotation of JSON has its punctuation.
  if (/^[\d.-]+$|":|^[[{"]/.test(needle)) yield* wordsOf(item, false);
}

/** The characters that fold into ASCII letters, the dot of İ, and an escape that may stand for anything. */
const SPELLS_ASCII = /[\u0307ßİıŉſǰ\u1e96-\u1e9aẞ\u212aﬀ-ﬆ]|\\u/;
const BEYOND_ASCII = /[^\0-\x7f]|\\u/;

/**
 * Whether a text, or JSON at any depth of escapes, may hold the folded `needle`. It rules out most, far more quickly than
 * walking and folding them would.
 */
export function sieveFor(needle: string): (text: string) => boolean {
  const [longest = ''] = (needle.match(/[A-Z\d]{1,32}/g) ?? []).sort((one, other) => other.length - one.length);
  const letters = new RegExp([...longest].join(String.raw`(?:\s|\\+[nrtf])*`), 'i');
  const isAscii = Buffer.byteLength(needle) === needle.length;
  return (text) =>
    text.length > SLICE || ((isAscii || BEYOND_ASCII.test(text)) && (letters.test(text) || SPELLS_ASCII.test(text)));
}

/** `needle` is folded. A long text is taken a slice at a time. */
export function finderOf(needle: string, pace: () => unknown): (item: unknown) => Promise<boolean> {
  const mayHold = sieveFor(needle);
  return async (item) => {
    await pace();
    for (const text of textsOf(item, needle)) {
      if (!mayHold(text)) continue;
      let window = '';
      for (let at = 0; at < text.length; ) {
        const slice = text.slice(at, cutFrom(text, at + SLICE));
        at += slice.length;
        window =
          window.slice(-needle.length) + folded(needle.length < SHORTEST_IN_BASE64 ? withoutBase64(slice) : slice);
        if (window.includes(needle)) return true;
        await pace();
      }
    }
    return false;
  };
}
