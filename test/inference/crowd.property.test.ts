import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { CompactionInstrumentation } from '../../src/node/index.js';
import { prose } from '../harm/chat.js';
import { exported } from '../support/telemetry.js';
import { SYSTEM } from './stories.js';

const USERS = 300;
const FAQ = [1, 2, 3].map((seed) => prose(seed, 30));
const STOCK = [
  ['hi', 'Hello! How can I help you today?'],
  ['continue', 'Done.'],
  ['thanks', 'You are welcome! Is there anything else that I can do?'],
  ['¿Y mañana?', 'Lo siento, no puedo ayudar con eso.'],
];
const ACTS = [
  'own',
  'own',
  'stock',
  'stock',
  'stock',
  'faq',
  'edit',
  'regenerate',
  'retry',
  'abort',
  'stop',
  'error',
  'think',
  'guard',
] as const;

const scripts = fc.array(fc.tuple(fc.nat(USERS - 1), fc.constantFrom(...ACTS), fc.nat()), {
  minLength: 6 * USERS,
  maxLength: 6 * USERS,
});

test('hundreds of users who share greetings and stock replies, and who edit, retry and abort, get no span', async () => {
  // The model answers in the process, since thousands of round trips would take long.
  const original = globalThis.fetch;
  onTestFinished(() => {
    globalThis.fetch = original;
  });
  globalThis.fetch = async (_, { answer }: RequestInit & { answer?: string | number | Error }) => {
    if (answer instanceof Error) throw answer;
    if (typeof answer === 'number') return Response.json({}, { status: answer });
    return Response.json({ choices: [{ message: { role: 'assistant', content: answer }, finish_reason: 'stop' }] });
  };
  async function ask(history: object[], question: string, answer: string | number | Error, kept = answer) {
    const asked = [...history, { role: 'user', content: question }];
    const messages = [{ role: 'system', content: [SYSTEM, ...FAQ].join('\n') }, ...asked];
    const init = { method: 'POST', body: JSON.stringify({ model: 'main', messages }), answer };
    await fetch('http://127.0.0.1:9/v1/chat/completions', init).then((response) => response.text(), String);
    return [...asked, { role: 'assistant', content: kept }];
  }

  await fc.assert(
    fc.asyncProperty(scripts, fc.boolean(), async (script, hasIds) => {
      const compaction = new CompactionInstrumentation();
      const histories = Array.from({ length: USERS }, () => []);
      for (const [step, [who, act, choice]] of script.entries()) {
        const history = histories[who];
        const [question, answer] = [prose(2 * step + 10, 6), prose(2 * step + 11, 14)];
        const earlier = 2 * (choice % (history.length / 2 || 1));
        const [stockQuestion, stockAnswer] = STOCK[choice % STOCK.length];
        const either = choice % 3 ? question : stockQuestion;
        const acts = {
          stop: () => ask(history, either, new DOMException('Stopped', 'AbortError'), choice % 2 ? answer : 'Sure, I'),
          error: () => ask(history, either, 500, 'Sorry, something went wrong. Please try again.'),
          think: () => ask(history, either, `<think>${answer}</think>${stockAnswer}`, stockAnswer),
          guard: async () => [
            ...history,
            { role: 'user', content: either },
            { role: 'assistant', content: 'I cannot help with that request.' },
          ],
          own: () => ask(history, question, answer),
          stock: () => ask(history, ...(STOCK[history.length === 0 ? 0 : choice % STOCK.length] as [string, string])),
          faq: () => ask(history, question, FAQ[choice % FAQ.length]),
          edit: () => ask(history.slice(0, earlier), question, answer),
          regenerate: () => ask(history.slice(0, -2), history.at(-2)?.content ?? 'hi', answer),
          retry: () => ask(history, question, 500).then(() => ask(history, question, answer)),
          abort: () => ask(history, question, new DOMException('Stopped', 'AbortError')).then(() => history),
        };
        histories[who] = await (hasIds ? compaction.withConversation(`user ${who}`, acts[act]) : acts[act]());
      }
      await compaction.flush();
      compaction.disable();

      expect(histories.filter(({ length }) => length >= 6).length).toBeGreaterThan(USERS / 4);
      expect(exported.compactions()).toEqual([]);
    }),
    {
      seed: Number(process.env.FAULTS_SEED ?? 1),
      numRuns: 6 * Number(process.env.FAULTS_SCALE ?? 1),
      endOnFailure: true,
    },
  );
});
