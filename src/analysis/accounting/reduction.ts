// When an item that is not in after as it was has stayed all the same, with less in it.

import { isFields } from '../../base/values.js';
import { holds, type Item, type Part } from '../../model/item.js';
import { samePart } from '../fingerprint.js';

const ANCHOR_LENGTH = 8;
/** Of an item with very many parts, only this many at each end are compared. */
const FEW_PARTS = 16;

const isToolPart = (part: Part): boolean => part.kind === 'tool_call' || part.kind === 'tool_result';
const toolKey = (part: Part): string => `${part.kind}:${part.id ?? part.toolName}`;
const textLength = (item: Item): number => item.parts.reduce((sum, part) => sum + part.text.length, 0);
const ends = ({ parts }: Item): readonly Part[] =>
  parts.length <= 2 * FEW_PARTS ? parts : [...parts.slice(0, FEW_PARTS), ...parts.slice(-FEW_PARTS)];

/** Keys that an item is likely to share with a reduced form of itself. */
export function anchorsOf(item: Item): unknown[] {
  const anchors: unknown[] = isFields(item.source) ? [item.source] : [];
  for (const part of ends(item)) {
    const words = part.text || part.blob;
    if (isToolPart(part)) anchors.push(toolKey(part));
    else if (words) anchors.push(words.slice(0, ANCHOR_LENGTH), words.slice(-ANCHOR_LENGTH));
  }
  return anchors;
}

/** An id alone is no evidence, since a summary may take the id of a message that it replaces. */
export function isReductionOf(old: Item, current: Item): boolean {
  if (old.role !== current.role) return false;
  if (holds(current, 'summary') && !holds(old, 'summary')) return false;
  const editedInPlace = isFields(old.source) && old.source === current.source;
  if (editedInPlace && (textLength(current) < textLength(old) || keepsAllOf(old, current))) return true;
  if (holds(current, 'summary') && old.id !== current.id) return false;
  return ends(current).some((part) => ends(old).some((oldPart) => descendsFrom(oldPart, part)));
}

function descendsFrom(old: Part, part: Part): boolean {
  if (isToolPart(old)) return toolKey(old) === toolKey(part);
  if (samePart(old, part)) return Boolean(part.text || part.blob);
  // A new summary often opens with the same stock phrase as the last.
  if (old.kind !== part.kind || part.kind === 'summary' || part.text === '' || part.text.length >= old.text.length)
    return false;
  // Cut short at either end or in the middle, perhaps with a note that says so.
  const { text } = part;
  let head = 0;
  while (head < text.length && text[head] === old.text[head]) head++;
  let tail = 0;
  while (head + tail < text.length && text.at(-1 - tail) === old.text.at(-1 - tail)) tail++;
  return 2 * (head + tail) >= text.length;
}

export function keepsAllOf(old: Item, current: Item): boolean {
  const hasGrown = (part: Part, grown: Part): boolean =>
    grown.text.length > part.text.length &&
    part.text !== '' &&
    samePart(part, { ...grown, text: part.text }) &&
    grown.text.includes(part.text);
  if (current.parts.length < old.parts.length) return false;
  let next = 0;
  return old.parts.every((part) => {
    while (next < current.parts.length) {
      const candidate = current.parts[next++] as Part;
      if (samePart(part, candidate) || hasGrown(part, candidate)) return true;
    }
    return false;
  });
}
