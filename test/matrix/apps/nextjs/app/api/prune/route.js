import { convertToModelMessages, pruneMessages, streamText } from 'ai';
import { guide } from '../../../guide.js';

export async function POST(request) {
  const all = await convertToModelMessages((await request.json()).messages);
  const messages = pruneMessages({ messages: all, toolCalls: 'before-last-2-messages' });
  return streamText({ ...guide, messages }).toUIMessageStreamResponse();
}
