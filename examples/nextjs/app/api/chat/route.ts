import { openai } from '@ai-sdk/openai';
import { convertToModelMessages, streamText, type UIMessage } from 'ai';

export async function POST(request: Request) {
  const { messages } = (await request.json()) as { messages: UIMessage[] };
  const result = streamText({
    model: openai('gpt-4o'),
    instructions: 'You are a tour guide.',
    messages: await convertToModelMessages(messages.slice(-5)),
  });
  return result.toUIMessageStreamResponse();
}
