import { openai } from '@ai-sdk/openai';
import { stepCountIs, tool } from 'ai';
import { z } from 'zod';
import { timetable } from '../questions.mjs';

export const guide = {
  model: openai('gpt-4o'),
  instructions: 'You are a tour guide.',
  tools: {
    look_up: tool({ description: 'Finds trains', inputSchema: z.object({ query: z.string() }), execute: timetable }),
  },
  stopWhen: stepCountIs(5),
};

/** From the third last question on. */
export function lastThreeTurns(messages) {
  const start = messages.filter(({ role }) => role === 'user').at(-3);
  return start ? messages.slice(messages.indexOf(start)) : messages;
}
