import { convertToModelMessages, streamText } from 'ai';
import { guide, lastThreeTurns } from '../../../guide.js';

export async function POST(request) {
  return streamText({
    ...guide,
    messages: await convertToModelMessages((await request.json()).messages),
    prepareStep: ({ messages }) => ({ messages: lastThreeTurns(messages) }),
  }).toUIMessageStreamResponse();
}
