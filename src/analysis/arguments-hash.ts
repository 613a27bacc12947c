import { isFields } from '../base/values.js';
import type { Part } from '../model/item.js';
import type { Hash } from '../model/manifest.js';
import { hashOf } from './hash.js';

/** Longer arguments are a payload, such as a file to write, and too costly to parse. */
const MAX_ARGUMENTS_LENGTH = 16_384;

function canonical(value: unknown): string {
  if (!isFields(value)) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  return `{${Object.keys(value)
    .sort()
    .map((key) => `${key.length}:${key}${canonical(value[key])}`)
    .join()}}`;
}

/** Equal for calls of one tool with the same arguments, whatever their key order and spacing. */
export function hashOfArguments({ toolName, text }: Part): Hash | undefined {
  if (toolName === undefined || text.length > MAX_ARGUMENTS_LENGTH) return undefined;
  try {
    return hashOf(`${toolName}\n${canonical(JSON.parse(text || '{}'))}`);
  } catch {
    // A custom tool takes free text.
    return hashOf(`${toolName}\n${text}`);
  }
}
