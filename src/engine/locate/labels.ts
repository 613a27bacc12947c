// The labels that an app puts in front of each turn, where it sends a history as one text. No label is known beforehand:
// they are learnt from where a caller's own replies come back.

import { once } from '../../base/once.js';
import type { Hash, Labels, Manifest } from '../../model/manifest.js';
import { shownIn } from '../judge/shown.js';
import type { RequestObservation } from '../observation.js';
import { type Comparable, isModelPart, requestEndOf } from '../parts.js';
import type { ManifestReader } from '../store/store.js';
import { hashOf } from '../text/hash.js';
import { MIN_PHRASES_QUOTED, phrasesIn } from '../text/phrases.js';
import { likenessOf } from './caller.js';
import { historiesEndingIn } from './history.js';
import { type Quote, quotesOfCalls } from './quotes.js';
import { historiesShownTo, promptOfCalls } from './summarizers.js';

/** The signs, number or time in front of a label. The ranges are all of printable ASCII but its letters. */
const LEAD = /(?:[ -@[-`{-~]|(?<=\d)[TZ]|(?<=\d ?)[AP]M){1,32}(?=[^ -@[-`{-~\r\n])/.source;
/** `Human:`, `**Ann**:`, `[user]` or `<user>`, at the start of a line. A closing tag is none. */
const LABEL = new RegExp(String.raw`^(?![ \t]*</)(${LEAD})?([^\n:：>\]】]{1,32}[:：>\]】]+\**)`, 'gm');

interface LabeledLine {
  readonly label: Hash;
  /** The offsets of its label. */
  readonly start: number;
  readonly end: number;
}

/** A text that may hold a history. */
export interface FlatText {
  readonly text: string;
  /** The histories whose last words it has. */
  readonly known: readonly Manifest[];
  lines(): readonly LabeledLine[];
  quotes(): readonly Quote[];
}

const labeledLinesIn = (text: string): LabeledLine[] =>
  Array.from(text.matchAll(LABEL), ({ 0: all, 1: lead = '', 2: name, index }) => ({
    // Without what changes from line to line: digits, and AM or PM.
    label: hashOf((lead.replace(/[\dAP]/g, '') + name).trim()),
    start: index,
    end: index + all.length,
  }));

export function flatTextOf(store: ManifestReader, text: string): FlatText | undefined {
  const known = historiesEndingIn(store, phrasesIn(text).phrases);
  if (known.length === 0) return undefined;
  return {
    text,
    known,
    lines: once(() => labeledLinesIn(text)),
    quotes: once(() => quotesOfCalls(store, known, text)),
  };
}

/** Whether a request sends any turn as a message. A reply at its end is the start of the next one, written by the app. */
export const hasTurns = (parts: readonly Comparable[]): boolean =>
  parts.some((part, at) => isModelPart(part) && at < parts.length - 1);

const sentTurns = (call: Manifest): boolean => hasTurns(call.parts.slice(0, requestEndOf(call)));

/** Whether an earlier call sent no turn as a message either, and opened as this request does. */
function hasSameTemplate(call: Manifest, { caller, parts = [] }: RequestObservation): boolean {
  if (sentTurns(call)) return false;
  if (call.caller?.hash && caller.hash) return likenessOf(call.caller, caller) !== 'different';
  return call.caller?.hash === caller.hash && call.parts[0]?.marks[0] === parts[0]?.marks[0];
}

/**
 * A reply's label must come again behind a question: left open for the model, or with the reply of the call that was shown
 * the first. A pipeline gives each stage's result a label of its own.
 */
export function labelsLearnt(
  store: ManifestReader,
  request: RequestObservation,
  { text, lines: linesOfText, quotes }: FlatText,
): Labels | undefined {
  const own = quotes().filter(({ writer, isExact }) => isExact && hasSameTemplate(writer, request));
  const lines = own.length > 0 ? linesOfText() : [];
  const replies = own.flatMap(({ writer, text: reply }) => {
    const start = text.lastIndexOf(reply);
    const line = lines.findLast(({ end }) => end <= start);
    return line && text.slice(line.end, start).trim() === '' ? { writer, line, end: start + reply.length } : [];
  });
  for (const { writer, line, end } of replies) {
    const answer = lines.find(({ start, label }) => start >= end && label === line.label);
    if (!answer) continue;
    const between = lines.filter(({ start }) => start >= end && start < answer.start);
    const next = replies.find((each) => each.line === answer)?.writer;
    const wasShown = next && writer.parts.slice(-1).every(shownIn(promptOfCalls(store, [next]), 'every'));
    // Passages may stand before the new question. Its label is the one that the first has too.
    const earlier = new Set(lines.filter(({ start }) => start < line.start).map(({ label }) => label));
    const isOpen = text.slice(answer.end).trim() === '';
    const question = between.find(({ label }) => wasShown || (isOpen && earlier.has(label)));
    if (question) return [question.label, line.label];
  }
  return undefined;
}

/** Whether a text has the words of two of its caller's replies, and lacks an earlier one that their writers were shown. */
export function dropsOwnReply(
  store: ManifestReader,
  request: RequestObservation,
  { text, known, quotes }: FlatText,
): boolean {
  const isOwn = (call: Manifest): boolean => hasSameTemplate(call, request);
  if (known.filter(isOwn).length < 2) return false;
  // A call that is shown the transcript of a history, as for a memory, may be shown its own earlier findings too.
  if (quotes().some(({ writer, isExact }) => isExact && sentTurns(writer))) return false;
  const { phrases } = phrasesIn(text);
  // A reply that repeats a passage has its words, and so has any later prompt with that passage.
  const countIn = (prompt: Int32Array | undefined, { id, reply }: Manifest): number =>
    reply?.phrases.filter((phrase) => prompt?.includes(phrase) && !store.shownTo(id)?.includes(phrase)).length ?? 0;
  const wasShown = (call: Manifest, earlier: Manifest): boolean =>
    countIn(store.shownTo(call.id), earlier) >= MIN_PHRASES_QUOTED;
  const held = quotes()
    .map(({ writer }) => writer)
    .filter(isOwn);
  // The writers were shown much the same, and each check reads the whole prompt.
  const sources = new Map(held.flatMap((call) => historiesShownTo(store, call)).map((call) => [call.id, call]));
  const gone = [...sources.values()].filter((call) => isOwn(call) && countIn(phrases, call) === 0);
  return gone.some((earlier) => held.filter((call) => wasShown(call, earlier)).length >= 2);
}
