import { setTimeout } from 'node:timers/promises';
import type { FunctionTool } from '@google/adk';
import { z } from 'zod';
import { type GeminiReply, type GeminiRequest, startScriptedGemini } from '../support/scripted-gemini.js';
import { AGENT_NAME, FOLLOW_UP, INSTRUCTIONS, type StoryTurn, SUMMARY, TOOLS, TURNS } from './story.js';

const MODEL = 'gemini-2.5-pro';
const SUMMARIZER_MODEL = 'gemini-2.5-flash';
const SESSION = { appName: 'travel', userId: 'marta', sessionId: 'trip-lisbon-adk' };

/** Books a trip on Google ADK until its history has been summarised, and then asks for what was lost. */
export async function runAdkAgent(instrument: <Module extends object>(module: Module) => Module): Promise<void> {
  // Loaded late, because ADK's own spans are lost if it loads before a tracer provider is registered.
  const adk = instrument(await import('@google/adk'));
  adk.setLogLevel(adk.LogLevel.ERROR);

  let turn: StoryTurn | undefined;
  const gemini = await startScriptedGemini((request) => reply(request, turn));
  try {
    const tools = TOOLS.map(
      ({ name, description, parameters }): FunctionTool<z.ZodObject> =>
        new adk.FunctionTool({
          name,
          description,
          parameters: z.object(Object.fromEntries(parameters.map((parameter) => [parameter, z.string()]))),
          execute: () => turn?.call?.result,
        }),
    );
    const compactor = new adk.TokenBasedContextCompactor({
      tokenThreshold: 1500,
      eventRetentionSize: 1,
      summarizer: new adk.LlmSummarizer({ llm: gemini.model(adk.Gemini, SUMMARIZER_MODEL) }),
    });
    const agent = new adk.LlmAgent({
      name: AGENT_NAME,
      instruction: INSTRUCTIONS,
      model: gemini.model(adk.Gemini, MODEL),
      tools,
      contextCompactors: [compactor],
    });
    const runner = new adk.InMemoryRunner({ agent, appName: SESSION.appName });
    await runner.sessionService.createSession(SESSION);

    for (const planned of TURNS) {
      const isLastTurn = gemini.requests.some((request) => request.model === SUMMARIZER_MODEL);
      turn = isLastTurn ? FOLLOW_UP : planned;
      const newMessage = { role: 'user', parts: [{ text: turn.user }] };
      for await (const event of runner.runAsync({ ...SESSION, newMessage })) {
        if (event.errorCode) throw new Error(`The agent failed: ${event.errorMessage}`);
      }
      if (isLastTurn) break;
    }
  } finally {
    await gemini.close();
  }
}

async function reply({ model, body }: GeminiRequest, turn: StoryTurn | undefined): Promise<GeminiReply> {
  // ADK loses a retained event that shares a millisecond with a summarised one, so an instant model varies the result.
  await setTimeout(5);
  if (model === SUMMARIZER_MODEL) return { parts: [{ text: SUMMARY }] };
  const hasResult = body.contents.at(-1)?.parts?.some((part) => part.functionResponse);
  if (!turn?.call || hasResult) return { parts: [{ text: turn?.reply }] };
  return { parts: [{ functionCall: { name: turn.call.tool, args: turn.call.arguments } }] };
}
