import { escapedForRegExp } from '../../base/regexp.js';
import { matcherOf } from '../../engine/match/match.js';
import { Reading } from '../../engine/match/reading.js';
import type { ContextItem } from '../../model/archive.js';
import type { PastCompaction } from './past-compaction.js';

export interface Stretch {
  readonly text: string;
  /** The context no longer held this. */
  readonly lost?: 'identifier' | 'pin';
}

type Range = readonly [start: number, end: number, lost: 'identifier' | 'pin'];

/** Whatever the letter case and white space. */
const patternOf = (words: string): RegExp =>
  new RegExp(words.trim().split(/\s+/).map(escapedForRegExp).join('\\s+'), 'gi');

/** A pin that is a `RegExp` is recorded as it is written. */
function asPin(recorded: string): string | RegExp {
  const [, source, flags = ''] = /^\/(.+)\/([dgimsuvy]*)$/s.exec(recorded) ?? [];
  try {
    return source ? new RegExp(source, `${flags.replace(/[gy]/g, '')}g`) : recorded;
  } catch {
    return recorded;
  }
}

const rangesOf = (text: string, pattern: RegExp, lost: Range[2]): Range[] =>
  [...text.matchAll(pattern)].map(({ 0: match, index }) => [index, index + match.length, lost]);

/** Its own words where the item has them, and else the passage that rewords it. */
function pinRanges(item: ContextItem, pin: string | RegExp): Range[] {
  if (typeof pin !== 'string') return rangesOf(item.text, pin, 'pin');
  const found = matcherOf(pin)(new Reading(item));
  if (!found) return [];
  const spellings = [pin, found.passage()].map((words) => rangesOf(item.text, patternOf(words), 'pin'));
  return spellings.find(({ length }) => length > 0) ?? [[0, item.text.length, 'pin']];
}

/** Gives a function that cuts a removed item's text into stretches, which join to that text again. */
export function markerOf(compaction: PastCompaction): (item: ContextItem) => Stretch[] {
  const { lostPins = [], lostIdentifiers = [] } = compaction.unapplied ? {} : compaction;
  const pins = lostPins.map(asPin);
  const longestFirst = lostIdentifiers.toSorted((one, other) => other.length - one.length);
  const identifiers = new RegExp(
    `(?<![A-Za-z\\d])(?:${longestFirst.map(escapedForRegExp).join('|')})(?![A-Za-z\\d])`,
    'gi',
  );
  return (item) => {
    const { text } = item;
    const ranges = [
      ...pins.flatMap((pin) => pinRanges(item, pin)),
      ...(longestFirst.length > 0 ? rangesOf(text, identifiers, 'identifier') : []),
    ];
    const stretches: Stretch[] = [];
    let at = 0;
    for (const [start, end, lost] of ranges.sort(([one], [other]) => one - other)) {
      if (end <= Math.max(at, start)) continue;
      if (start > at) stretches.push({ text: text.slice(at, start) });
      stretches.push({ text: text.slice(Math.max(at, start), end), lost });
      at = end;
    }
    return at < text.length ? [...stretches, { text: text.slice(at) }] : stretches;
  };
}
