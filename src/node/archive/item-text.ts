import { fieldsOf } from '../../base/values.js';
import { withoutBase64 } from '../../engine/tokens/base64.js';
import { readItem } from '../../formats/read-item.js';
import { wordsOf } from './words.js';

/** What the model read of an item, without the SDK's ids and labels. ADK and LangChain wrap their messages. */
export function spokenIn(item: unknown): string[] {
  const { content, kwargs, data, compactedContent } = fieldsOf(item);
  const wrapped = { role: 'assistant', ...fieldsOf(kwargs ?? data ?? item) };
  for (const entry of [compactedContent, item, content, wrapped]) {
    const parts = entry === undefined ? [] : (readItem(entry)?.parts ?? []);
    if (parts.some(({ kind, text }) => kind === 'media' || (kind !== 'other' && text)))
      return parts.flatMap(({ kind, toolName = '', text }) => [toolName, text || (kind === 'media' ? '[media]' : '')]);
  }
  return [];
}

/** Of a shape that we do not know, all its values. */
export function textOf(item: unknown): string {
  const spoken = spokenIn(item);
  return (spoken.length > 0 ? spoken : [...wordsOf(item)].map(withoutBase64)).filter(Boolean).join('\n');
}
