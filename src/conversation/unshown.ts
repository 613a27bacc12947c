// The tool results that a summariser surely was not shown. A transcript may spell a result in any way, so words that
// are missing prove nothing unless the prompt is also too small to hold them.

import { isFull, isScannedWhole } from '../analysis/openings.js';
import type { Manifest, PartDigest } from '../model/manifest.js';
import type { ManifestReader } from './store.js';
import { type Quote, shownTo, summaryCallsIn } from './summarizer.js';

const LONG_RESULT = 2048;
const MIN_SHARE_SHOWN = 0.25;

const tokensIn = (parts: readonly PartDigest[]): number => parts.reduce((sum, { tokens }) => sum + tokens, 0);
const promptOf = ({ parts, reply }: Manifest): readonly PartDigest[] => parts.slice(0, reply?.at);

export function unshownResultsIn(
  store: ManifestReader,
  summarizers: readonly Quote[],
  gone: readonly PartDigest[],
): PartDigest[] {
  const calls = summarizers.map(({ call }) => call);
  if (calls.length === 0 || !gone.some(({ kind }) => kind === 'result')) return [];
  const tests = calls.map((call) => shownTo(store, call));
  const isShown = (part: PartDigest): boolean => tests.some((test) => test(part));
  // What lies outside the stretch that they were shown may have gone to another summariser.
  const marks = gone.map((part) => part.kind !== 'summary' && isShown(part));
  const stretch = gone.slice(Math.max(0, marks.indexOf(true)), marks.lastIndexOf(true) + 1);
  const results = stretch.filter(({ kind, isShortened }) => kind === 'result' && !isShortened);

  const prompt = calls.flatMap(promptOf);
  const known = new Set(gone.map(({ hash }) => hash));
  // No token is shorter than a character.
  const inInstructions = calls.reduce((sum, { instructions }) => sum + (instructions?.length ?? 0), 0);
  const unexplained = prompt.filter(({ hash }) => !known.has(hash));
  const sent = new Set(prompt.map(({ hash }) => hash));
  const roomFor = ({ callId }: PartDigest): number =>
    inInstructions + tokensIn(unexplained.filter((part) => part.callId === 0 || part.callId === callId));
  const clipped = results.filter(
    (part) => part.length > LONG_RESULT && !sent.has(part.hash) && roomFor(part) < MIN_SHARE_SHOWN * part.tokens,
  );

  const isSearchable = prompt.every(({ length }) => isScannedWhole(length));
  const openings = new Set(prompt.map(({ opening }) => opening));
  const missing = results.filter(
    (part) =>
      isSearchable && part.opening !== 0 && isFull(part.opening) && !isShown(part) && !openings.has(part.opening),
  );
  const transcribed = gone.filter((part) => part.kind !== 'result' && !sent.has(part.hash) && isShown(part));
  const room = inInstructions + tokensIn(unexplained) - tokensIn(transcribed);
  const unshown = [...new Set([...clipped, ...(room < tokensIn(missing) / 2 ? missing : [])])];
  if (unshown.length === 0) return [];

  // A large result may have had a summariser to itself.
  const others = summaryCallsIn(store).filter(({ id }) => !calls.some((call) => call.id === id));
  const elsewhere = others.map((call) => shownTo(store, call));
  return unshown.filter((part) => !elsewhere.some((test) => test(part)));
}
