import * as openai from 'openai';
import { vi } from 'vitest';
import { type Message, MODEL, readFile, SUMMARIZER, summarize } from '../../../examples/own-loop/shared.js';
import { assistantMessage, functionCall, startScriptedOpenAI } from '../../../examples/support/scripted-openai.js';
import { CompactionInstrumentation } from '../../../src/node/index.js';
import { conformanceSuite } from '../../conformance/suite.js';

// The suite hands over only `manuallyInstrument`, which tells which instance is under test.
function instanceBehind(instrument: (module: object) => object) {
  const spy = vi.spyOn(CompactionInstrumentation.prototype, 'manuallyInstrument');
  instrument(openai);
  const [instance] = spy.mock.contexts as CompactionInstrumentation[];
  spy.mockRestore();
  return instance;
}

conformanceSuite({
  name: 'traceCompaction',
  expected: {
    'gen_ai.compaction.trigger': 'manual',
    'gen_ai.compaction.strategy': 'summarize',
    'gen_ai.compaction.effect': 'write',
  },
  canFail: true,
  async converse({ instrument, conversationId, size, secret, failing }) {
    const compaction = instanceBehind(instrument);
    const { client, requests, close } = await startScriptedOpenAI({
      respond({ body, context }) {
        if (body.model === MODEL) return { output: [functionCall(`call_${context.length}`, 'read', { path: secret })] };
        if (failing) throw new Error(`Cannot summarise ${secret}`);
        return { output: [assistantMessage(`They said ${secret}`)] };
      },
    });
    let history: Message[] = [{ role: 'user', content: `Look for ${secret}` }];
    let error: string | undefined;
    async function step() {
      const { output } = await client.responses.create({ model: MODEL, input: history });
      const calls = output.filter((item) => item.type === 'function_call');
      history.push(...calls, ...calls.map(readFile));
    }
    const compact = async () => [await summarize(client, history.slice(0, -2)), ...history.slice(-2)];

    for (let count = 0; count < size + 2; count++) await step();
    try {
      const options = { items: history, conversationId, trigger: 'manual', effect: 'write' } as const;
      history = await (compaction ? compaction.traceCompaction(options, compact) : compact());
    } catch (thrown) {
      error = String(thrown);
    }
    await step();
    await close();

    const next = requests[requests.findIndex(({ body }) => body.model === SUMMARIZER) + 1];
    return { hostView: { requests, history, error }, itemsSentAfter: failing ? [] : [next.context.length] };
  },
});
