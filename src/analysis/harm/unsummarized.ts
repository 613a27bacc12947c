import { holds, type Item, type Part, type PartKind } from '../../model/item.js';
import { withoutBase64 } from '../tokens/base64.js';
import { findAll, NARROWEST_WINDOW } from './find-all.js';
import { toolPairsIn } from './tool-pairs.js';
import { isWholeAt } from './words.js';

const OPENING_LENGTH = 160;
/** A longer part is sampled all along. If fewer than two samples are there, under about a quarter of it was shown. */
const [LONG_PART, SAMPLES, MIN_SAMPLES_SHOWN, SAMPLE_LENGTH] = [2048, 8, 2, 64];
/** Reasoning and media are left out: no summary is expected to carry them. */
const WEIGHTIEST_FIRST: readonly PartKind[] = ['summary', 'tool_result', 'tool_call', 'text'];
/** Fewer letters than this turn up in any prompt by chance. */
const MIN_BARE_LENGTH = 8;
/** Room for a prompt's own labels between two items, and for items that it spells otherwise. */
const NEARBY = 256;
const MAX_SKIPPED = 16_384;

const unquoted = (text: string): string => JSON.stringify(text).slice(1, -1);

/** A call is known by its tool's name, and by its arguments where the tool was called more than once. */
const wordsOf = (part: Part): string => (part.kind === 'tool_call' ? (part.toolName ?? part.text) : part.text).trim();

function sharedLength(one: string, other: string): number {
  let length = 0;
  while (length < one.length && one[length] === other[length]) length++;
  return length;
}

/** For each part, the passage to look for: its opening, or, where others open alike, the place where it differs. */
function passagesOf(parts: readonly Part[]): Map<Part, string> {
  const alike = new Map<string, Part[]>();
  for (const part of parts) {
    const opening = wordsOf(part).slice(0, OPENING_LENGTH);
    const group = alike.get(opening);
    if (group) group.push(part);
    else alike.set(opening, [part]);
  }

  const passages = new Map<Part, string>();
  for (const [opening, group] of alike) {
    if (group.length === 1) {
      passages.set(group[0] as Part, opening);
      continue;
    }
    // In sorted order, the text that shares most with another is its neighbour.
    const texts = [...new Set(group.map((part) => part.text.trim()))].sort();
    const shared = texts.map((text, index) => sharedLength(text, texts[index + 1] ?? ''));
    const forks = new Map(texts.map((text, index) => [text, Math.max(shared[index - 1] ?? 0, shared[index] ?? 0)]));
    for (const part of group) {
      const text = part.text.trim();
      const start = Math.max(0, (forks.get(text) ?? 0) - OPENING_LENGTH / 4);
      passages.set(part, texts.length === 1 ? opening : text.slice(start, start + OPENING_LENGTH));
    }
  }
  return passages;
}

/** Most prompts give the items in order, so each is first looked for just behind the last one found. */
function notInOrder(parts: readonly Part[], passages: ReadonlyMap<Part, string>, prompt: string): Set<Part> {
  const unfound = new Set<Part>();
  let from = 0;
  let skipped = 0;
  for (const part of parts) {
    const passage = passages.get(part) ?? '';
    const at = prompt.slice(from, from + skipped + part.text.length + NEARBY).indexOf(passage);
    const isThere = at >= 0 && (passage.length >= NARROWEST_WINDOW || isWholeAt(prompt, passage, from + at));
    if (isThere) from += at;
    else unfound.add(part);
    skipped = isThere ? part.text.length : Math.min(skipped + part.text.length, MAX_SKIPPED);
  }
  return unfound;
}

/** The text of a summariser's request, in which to look for what was removed. */
export const promptOf = (items: readonly Item[]): string =>
  items.flatMap((item) => item.parts.map((part) => `${part.toolName ?? ''}\n${part.text}`)).join('\n');

/** The items whose weightiest content is not in the summariser's prompt. */
export function unsummarizedIn(removed: readonly Item[], prompt: string): Item[] {
  const weightiest = removed.map((sent) => {
    const item = sent.original ?? sent;
    const kind = WEIGHTIEST_FIRST.find((candidate) => holds(item, candidate));
    return item.parts.filter((part) => part.kind === kind);
  });
  const passages = passagesOf(weightiest.flat());
  const unfound = notInOrder(weightiest.flat(), passages, prompt);
  const samples = new Map(weightiest.flat().map((part) => [part, samplesOf(part)]));
  const missing = missingFrom(prompt, [
    ...[...unfound].flatMap((part) => passages.get(part) || []),
    ...[...samples.values()].flat(),
  ]);
  const isUnshown = (part: Part | undefined): boolean => {
    const own = (part && samples.get(part)) ?? [];
    if (own.length > 0 && own.filter((sample) => !missing.has(sample)).length < MIN_SAMPLES_SHOWN) return true;
    return part !== undefined && unfound.has(part) && missing.has(passages.get(part) ?? '');
  };

  // A tool's name may be in the prompt by chance, so it stands for a call only beside its result or an argument.
  const doubtful = toolPairsIn(removed.map((sent) => sent.original ?? sent)).flatMap(({ call, result }) =>
    call && isUnshown(result?.part) ? [{ part: call.part, values: valuesIn(call.part.text) }] : [],
  );
  const missingValues = missingFrom(
    prompt,
    doubtful.flatMap(({ values }) => values),
  );
  const onlyNamed = new Set(
    doubtful
      .filter(({ values }) => values.length > 0 && values.every((value) => missingValues.has(value)))
      .map(({ part }) => part),
  );
  return removed.filter((_, index) => weightiest[index]?.some((part) => isUnshown(part) || onlyNamed.has(part)));
}

function samplesOf(part: Part): string[] {
  const text = part.kind === 'tool_call' || part.text.length <= LONG_PART ? '' : withoutBase64(part.text);
  if (text.length <= LONG_PART) return [];
  return Array.from({ length: SAMPLES }, (_, index) => {
    const start = Math.floor(((index + 0.5) * text.length) / SAMPLES);
    return text.slice(start, start + SAMPLE_LENGTH);
  });
}

/** The first few strings and numbers in some JSON, or else the text itself, each cut to an opening. */
export function valuesIn(json: string): string[] {
  const values: string[] = [];
  try {
    JSON.parse(json, (_, value) => {
      if (typeof value === 'string' || typeof value === 'number') values.push(String(value));
      return value;
    });
  } catch {
    values.push(json);
  }
  return values.flatMap((value) => value.trim().slice(0, OPENING_LENGTH) || []).slice(0, SAMPLES);
}

function missingFrom(prompt: string, passages: readonly string[]): Set<string> {
  // A prompt may spell a passage as it is, or inside JSON.
  const found = findAll([...passages, ...passages.map(unquoted)], prompt, isWholeAt);
  const missing = passages.filter((passage) => !found.has(passage) && !found.has(unquoted(passage)));
  if (missing.length === 0) return new Set();
  // It may also lay the same words out otherwise, as indented JSON does. Only the letters and digits then agree.
  const bare = (text: string): string => text.replace(/\\[nrt]|&\w+;|[^\p{L}\p{N}]{1,1000}/gu, '');
  const letters = missing.map(bare);
  const foundBare = findAll(letters, bare(prompt));
  const isThere = (each = ''): boolean => each.length >= MIN_BARE_LENGTH && foundBare.has(each);
  return new Set(missing.filter((_, index) => !isThere(letters[index])));
}
