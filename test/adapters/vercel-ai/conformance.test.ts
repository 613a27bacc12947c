import * as sdk from 'ai';
import { CompactionInstrumentation } from '../../../src/node/index.js';
import { conformanceSuite } from '../../conformance/suite.js';
import { chat, type Options, toolCalling, WAYS } from './harness.js';

// Only for `withConversation`, which needs no enabled instance.
const naming = new CompactionInstrumentation({ enabled: false });

for (const [name, run] of Object.entries(WAYS)) {
  conformanceSuite({
    name: `ai, ${name}`,
    expected: {
      'gen_ai.compaction.framework': 'vercel_ai',
      'gen_ai.compaction.trigger': 'custom',
      'gen_ai.compaction.strategy': 'summarize',
      'gen_ai.compaction.effect': 'transient',
      'gen_ai.compaction.summarizer_model': 'summarizer',
      'gen_ai.compaction.summarizer_input_tokens': 321,
    },
    canFail: true,
    async converse({ instrument, conversationId, size, secret, failing }) {
      const ai = instrument(sdk);
      const { server, provider, model, sent } = await toolCalling(2, secret, () => `They said ${secret}.`);
      const shown: unknown[] = [];
      async function prepareStep({ messages, stepNumber, model: given }: Options) {
        shown.push([structuredClone(messages), given === model]);
        if (stepNumber !== 1) return undefined;
        if (failing) throw new Error(secret);
        const { text } = await ai.generateText({ model: provider('summarizer'), messages: messages.slice(0, -2) });
        return { messages: [{ role: 'user', content: text }, ...messages.slice(-2)] };
      }
      const ending = await naming
        .withConversation({ id: conversationId, userId: name }, () =>
          run(ai, { model, messages: chat(size + 1, secret), prepareStep }),
        )
        .then((steps) => steps.map((step) => [step.content, step.usage, step.model, step.response.messages]), String);
      return {
        hostView: {
          shown,
          requests: server.requests.map(({ body }) => body),
          ending,
        },
        itemsSentAfter: [sent()[1]?.length ?? 0],
      };
    },
  });
}
