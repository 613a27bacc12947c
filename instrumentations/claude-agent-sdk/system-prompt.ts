// The part of the system prompt that the app gave. A transcript may lack it, or have that of an earlier query.

import { type CompactionStep, fieldsOf } from '../../src/observer/index.js';
import type { Options } from './sdk.js';

export function systemPromptIn({ systemPrompt, appendSystemPrompt }: Options = {}): string[] {
  const { prompt, append } = fieldsOf(systemPrompt);
  return [systemPrompt, prompt, append, appendSystemPrompt].flat().filter((text) => typeof text === 'string');
}

/** Where the transcript's prompt agrees with the app's, it has the program's own part too. */
export function withSystemPrompt(step: CompactionStep, given: readonly string[]): CompactionStep {
  const isRecorded = (text: string) => step.instructions?.systemPrompt?.some((recorded) => recorded.includes(text));
  return given.every(isRecorded) ? step : { ...step, instructions: { ...step.instructions, systemPrompt: given } };
}
