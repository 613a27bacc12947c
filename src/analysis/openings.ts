// An opening is a hash of the few words that begin at one word. It finds a text inside another, however that is laid
// out, once the text itself is no longer at hand.

/** An opening takes words until it has this many letters, or its line ends. */
const LETTERS = 20;
/** Of a longer text, only this much at each end is read. */
const MAX_SCAN = 65_536;
const HEAD = 160;

const isWide = (code: number): boolean => code >= 0x3040 && code < 0xd800;
const isLetter = (code: number): boolean =>
  (code >= 0x61 && code <= 0x7a) ||
  (code >= 0x41 && code <= 0x5a) ||
  (code >= 0x30 && code <= 0x39) ||
  (code >= 0xc0 && code < 0x2000);
/** A transcript ends each message with one of these, whether it is lines, JSON or tags. */
const endsLine = (code: number): boolean => code === 0x0a || code === 0x22 || code === 0x3c;

/** One that its line cut short is odd, and is weaker evidence. */
export const isFull = (opening: number): boolean => (opening & 1) === 0;

type Visit = (opening: number, offset: number) => void;

function scan(text: string, from: number, to: number, visit: Visit, endsAtFirstFull = false): void {
  let hashes: number[] = [];
  let weights: number[] = [];
  let offsets: number[] = [];
  let lineLetters = 0;
  const endLine = (): void => {
    for (let first = 0; first < hashes.length; first++) {
      let hash = 0;
      let letters = 0;
      for (let word = first; word < hashes.length && letters < LETTERS; word++) {
        hash = Math.imul(hash ^ (hash >>> 15), 0x5bd1e995) + (hashes[word] as number);
        letters += weights[word] as number;
      }
      visit(((Math.imul(hash, 0x9e3779b1) >>> 3) << 1 || 2) | Number(letters < LETTERS), offsets[first] as number);
    }
    hashes = [];
    weights = [];
    offsets = [];
    lineLetters = 0;
  };

  for (let at = from; at < to; ) {
    let code = text.charCodeAt(at);
    if (isLetter(code) || isWide(code)) {
      const start = at;
      const standsAlone = isWide(code);
      let hash = 0x811c9dc5;
      do {
        hash = Math.imul(hash ^ code, 0x01000193);
        code = text.charCodeAt(++at);
      } while (!standsAlone && at < to && isLetter(code));
      hashes.push(hash);
      weights.push(standsAlone ? 2 : at - start);
      offsets.push(start);
      lineLetters += standsAlone ? 2 : at - start;
      if (endsAtFirstFull && lineLetters >= LETTERS) break;
    } else {
      // Inside JSON, a line break is a backslash and a letter.
      const escaped = code === 0x5c ? text[at + 1] : undefined;
      if (hashes.length > 0 && (endsLine(code) || escaped === 'n')) endLine();
      at += escaped === 'n' || escaped === 'r' || escaped === 't' ? 2 : 1;
    }
  }
  endLine();
}

export const isScannedWhole = (length: number): boolean => length <= 2 * MAX_SCAN;

/** Visits the opening at each word of a text. */
export function visitOpenings(text: string, visit: Visit): void {
  if (isScannedWhole(text.length)) scan(text, 0, text.length, visit);
  else {
    scan(text, 0, MAX_SCAN, visit);
    scan(text, text.length - MAX_SCAN, text.length, visit);
  }
}

export function openingsIn(text: string): number[] {
  const openings: number[] = [];
  visitOpenings(text, (opening) => openings.push(opening));
  return openings;
}

/** The first full opening at or after `from`, or else the first of any kind. */
export function openingOf(text: string, from = 0): { opening: number; offset: number } {
  let best = { opening: 0, offset: 0 };
  const to = Math.min(text.length, from + HEAD);
  let start = from;
  while (start > 0 && start < to && isLetter(text.charCodeAt(start - 1))) start++;
  const keepBest: Visit = (opening, offset) => {
    if (best.opening === 0 || (isFull(opening) && !isFull(best.opening))) best = { opening, offset };
  };
  scan(text, start, to, keepBest, true);
  return best;
}

/** A few openings from all along a text, since an app may keep only a part of it. */
export function landmarksOf(text: string): { openings: number[]; lead: number } {
  const { opening, offset } = openingOf(text);
  let last = 0;
  scan(text, Math.max(0, text.length - HEAD), text.length, (each) => {
    if (isFull(each)) last = each;
  });
  const later = [...[0.5, 0.75].map((share) => openingOf(text, Math.floor(share * text.length)).opening), last];
  return { openings: [...new Set([opening, ...later.filter(isFull)])].filter(Boolean), lead: offset };
}

/** The whole lines of a text from the first of these openings to the last; `undefined` if it has none of them. */
export function passageWith(openings: readonly number[], text: string): string | undefined {
  const offsets = new Map<number, number>();
  visitOpenings(text, (opening, offset) => openings.includes(opening) && offsets.set(opening, offset));
  if (offsets.size === 0) return undefined;
  const end = text.indexOf('\n', Math.max(...offsets.values()));
  return text.slice(text.lastIndexOf('\n', Math.min(...offsets.values())) + 1, end < 0 ? undefined : end);
}
