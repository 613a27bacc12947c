// The models of the replica tests. An answer depends on its request alone, so it is the same whoever asks.
import { createHash } from 'node:crypto';
import { compactionBlock, startScriptedAnthropic, textBlock } from '../../../examples/support/scripted-anthropic.js';
import { type Received, type Scripted, startModelServer } from '../../support/model-server.js';

/** Words that no other seed gives. */
export function wordsFor(seed: string, count: number): string {
  const word = (index: number) =>
    [...createHash('sha256').update(`${seed} ${index}`).digest().subarray(0, 3)]
      .map((byte) => 'bdfgklmnprstvz'[byte % 14] + 'aeiou'[byte % 5])
      .join('');
  return Array.from({ length: count }, (_, index) => word(index)).join(' ');
}

/** It reads each file that the question names with "Read the … file", one call at a time. */
function answer({ model, entries }: Received, salt: string): Scripted {
  if (model === 'summarizer') return `They spoke of ${wordsFor(JSON.stringify(entries) + salt, 24)}.`;
  const at = entries.findLastIndex(({ kind }) => kind === 'user');
  const question = entries[at].text;
  const read = entries.slice(at).filter(({ kind }) => kind === 'tool_result').length;
  const name = [...question.matchAll(/Read the (\w+) file/g)][read]?.[1];
  if (name) return { tool: 'read', args: { name }, id: `call_${wordsFor(question + read + salt, 2).replace(' ', '')}` };
  return `The answer is ${wordsFor(question + salt, 14)}.`;
}

/** Another `salt` gives other words. */
export async function startModels(salt = '') {
  const server = await startModelServer((request) => answer(request, salt));
  const anthropic = await startScriptedAnthropic(({ context }) => {
    const words = (count: number) => wordsFor(JSON.stringify(context) + count, count);
    const reply = textBlock(`The answer is ${words(14)}.`);
    return { content: context.length > 6 ? [compactionBlock(`They spoke of ${words(24)}.`), reply] : [reply] };
  });
  return {
    urls: { openai: `${server.url}/v1`, anthropic: anthropic.baseURL },
    close: () => Promise.all([server.close(), anthropic.close()]),
  };
}

export type Urls = Awaited<ReturnType<typeof startModels>>['urls'];
