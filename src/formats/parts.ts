// What the readers of all shapes build, so that the same content reads alike in each.

import { toJson } from '../base/json.js';
import { type Fields, fieldsOf, isFields, listOf, stringOf } from '../base/values.js';
import type { Item, Part, Role } from '../model/item.js';

export type Reading = Pick<Item, 'role' | 'parts' | 'id' | 'isNote'>;

/** Reads a string, a block or a list of blocks, in any shape. */
export type ContentReader = (content: unknown) => Part[];

/** Gives `undefined` for a block that the model is not sent. */
export type BlockReader = (block: Fields, readContent: ContentReader) => Part | undefined;

/** The reading of an entry that the model is not sent. */
export const NOT_SENT: Reading = { role: 'unknown', parts: [] };

export const UNREADABLE: Part = { kind: 'unreadable', text: '' };

export const ROLES: ReadonlyMap<unknown, Role> = new Map([
  ['user', 'user'],
  ['human', 'user'],
  ['assistant', 'assistant'],
  ['ai', 'assistant'],
  ['model', 'assistant'],
  ['tool', 'tool'],
  ['function', 'tool'],
  ['system', 'instruction'],
  ['developer', 'instruction'],
]);

const TEXT_TYPES: ReadonlySet<string> = new Set(['text', 'input_text', 'output_text', 'summary_text', 'refusal']);
export const MEDIA_TYPE = /(?:^|[_-])(?:image|file|audio|video|document|screenshot|media)(?:$|[_-])/;
const MEDIA_FIELDS = [
  ...['data', 'bytes', 'file_data', 'image', 'file', 'audio', 'input_audio', 'source', 's3Location'],
  ...['url', 'uri', 'image_url', 'file_url', 'audio_url', 'video_url', 'fileUri', 'file_uri'],
  ...['file_id', 'fileId', 'video_id', 'reference', 'providerReference'],
];
const MEDIA_DEPTH = 4;
const SAMPLED_BYTES = 64;

/** A value as the model reads it; `undefined` where JSON cannot hold it. */
function textOf(value: unknown, replacer?: (key: string, value: unknown) => unknown): string | undefined {
  if (typeof value === 'string') return value;
  try {
    return toJson(value ?? undefined, replacer) ?? '';
  } catch {
    return undefined;
  }
}

export const textPart = (text: unknown): Part => ({ kind: 'text', text: stringOf(text) ?? '' });

export const reasoningPart = (text: unknown, ciphertext?: unknown): Part => ({
  kind: 'reasoning',
  text: stringOf(text) ?? '',
  blob: addressOf(ciphertext) || undefined,
});

export const summaryPart = (text: unknown, ciphertext?: unknown, id?: unknown): Part => ({
  kind: 'summary',
  text: stringOf(text) ?? '',
  blob: stringOf(ciphertext),
  id: stringOf(id),
});

export const mediaPart = (block: unknown): Part => ({ kind: 'media', text: '', blob: addressOf(block) });

export function toolCall(id: unknown, name: unknown, args: unknown): Part {
  const text = textOf(args);
  return text === undefined ? UNREADABLE : { kind: 'tool_call', text, id: stringOf(id), toolName: stringOf(name) };
}

/** `value` is text or any JSON. Only some shapes name a result's tool, so the name is kept only in place of an id. */
export function toolResult(id: unknown, name: unknown, value: unknown, blob?: string): Part {
  const text = textOf(value);
  if (text === undefined) return UNREADABLE;
  const callId = stringOf(id);
  return { kind: 'tool_result', text, blob, id: callId, toolName: callId === undefined ? stringOf(name) : undefined };
}

export function resultOfParts(id: unknown, name: unknown, parts: readonly Part[]): Part {
  const { kind, text, blob } = joined(parts);
  return kind === 'unreadable' ? UNREADABLE : toolResult(id, name, text, blob);
}

/** For an output that may be text, content blocks or a tool's own JSON. */
export const resultOfOutput = (id: unknown, name: unknown, output: unknown, readContent: ContentReader): Part =>
  isFields(output) && (isBlock(output) || listOf(output).some(isBlock))
    ? resultOfParts(id, name, readContent(output))
    : toolResult(id, name, output);

/** A tool's own JSON may have a `type` field too. */
function isBlock(value: unknown): boolean {
  const block = fieldsOf(value);
  if (typeof block.type !== 'string') return false;
  if (TEXT_TYPES.has(block.type)) return typeof block.text === 'string';
  return MEDIA_TYPE.test(block.type) && MEDIA_FIELDS.some((name) => name in block);
}

/** Several parts as one text, with a blob that changes if any of theirs is dropped. */
export function joined(parts: readonly Part[]): Part {
  let text = '';
  let blob: string | undefined;
  for (const part of parts) {
    if (part.kind === 'unreadable') return UNREADABLE;
    if (part.text) text = text ? `${text}\n${part.text}` : part.text;
    if (part.blob) blob = blob ? `${blob}\n${part.blob}` : part.blob;
  }
  return { kind: 'text', text, blob };
}

/** Raw bytes, ciphertext and cache marks are not read by the model as text. */
function onlyText(this: Fields, key: string, field: unknown): unknown {
  return ArrayBuffer.isView(this[key]) || key.startsWith('encrypted') || key === 'cache_control' ? undefined : field;
}

/** A shape that we know, and that is none of the other kinds. */
export function otherPart(value: unknown): Part {
  const text = textOf(value, onlyText);
  return text === undefined ? UNREADABLE : { kind: 'other', text };
}

export const unknownPart = (value: unknown): Part => ({ ...otherPart(value), isUnknown: true });

/** What tells one file from another: its data, address or id, wherever the shape nests it. */
function addressOf(value: unknown, depth = MEDIA_DEPTH): string | undefined {
  if (!isFields(value)) return stringOf(value);
  if (value instanceof URL) return value.href;
  if (value instanceof ArrayBuffer) return sampleOf(new Uint8Array(value));
  if (ArrayBuffer.isView(value)) return sampleOf(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
  if (depth === 0) return undefined;
  for (const name of MEDIA_FIELDS) if (value[name]) return addressOf(value[name], depth - 1);
  // A reference such as `{ id }`, or `{ openai: id }`.
  return depth < MEDIA_DEPTH && !('type' in value) ? stringOf(Object.values(value)[0]) : undefined;
}

/** Encoding a whole file on every request would be slow. */
function sampleOf(bytes: Uint8Array): string {
  const stride = Math.ceil(bytes.length / SAMPLED_BYTES);
  let sample = `${bytes.length}`;
  for (let at = 0; at < bytes.length; at += stride) sample += `,${bytes[at]}`;
  return sample;
}
