import fc from 'fast-check';
import { expect, test } from 'vitest';
import { asReplicas, instrument } from '../support/telemetry.js';
import { APIS, startApp, user } from './app.js';
import { converse } from './conversation.js';
import { DROPPING, SUMMARIZING } from './ways.js';

const WAYS = { 'forgets nothing': (history) => history, ...DROPPING, ...SUMMARIZING };
const SYSTEM = 'You are a travel agent. Keep your answers short.';

const users = fc.array(
  fc.record({
    way: fc.constantFrom(...Object.keys(WAYS)),
    api: fc.constantFrom(...APIS),
    stream: fc.boolean(),
    system: fc.constantFrom(SYSTEM, undefined),
    isAnnounced: fc.boolean(),
  }),
  { minLength: 2, maxLength: 4 },
);
const steps = fc.array(
  fc.tuple(
    fc.nat(),
    fc.constantFrom('turn', 'turn', 'turn', 'tool', 'tool', 'thanks', 'title', 'guard', 'memory', 'refused'),
  ),
  { minLength: 30, maxLength: 50 },
);

const asResponses = (list) =>
  list.map(({ kind, text, id }) => {
    if (kind === 'tool_call') return { type: 'function_call', call_id: id, name: 'look_up', arguments: text };
    return kind === 'tool_result'
      ? { type: 'function_call_output', call_id: id, output: text }
      : { role: kind, content: text };
  });

test('users who forget in every way, among side calls, each get exactly their own losses', async () => {
  const app = await startApp();
  let runs = 0;
  await fc.assert(
    fc.asyncProperty(users, steps, async (people, script) => {
      // A limit that the manual gives: these users' replies differ in a digit, and only a transcript of them leads back.
      fc.pre(!asReplicas.newState || people.every(({ way }) => way !== 'resets to a summary of a transcript'));
      const told = people.map(() => []);
      let current = 0;
      runs++;
      const { compaction } = instrument({ onCompaction: (record) => told[current].push(record) });
      try {
        const chats = people.map(({ way, isAnnounced, ...call }, index) => {
          const announced = async (history, helpers) => {
            const kept = await WAYS[way](history, helpers);
            if (JSON.stringify(kept) !== JSON.stringify(history))
              compaction.traceCompaction({ items: asResponses(history) }, () => asResponses(kept));
            return kept;
          };
          return converse(app, isAnnounced ? announced : WAYS[way], { ...call, name: `trip ${runs} of user ${index}` });
        });
        for (const [index, chat] of chats.entries()) {
          current = index;
          await chat.turn('hi', { usesTool: false, answer: 'Hello! How can I help you today?' });
          await chat.turn(undefined, { usesTool: false });
        }
        for (const [who, what] of script) {
          current = who % chats.length;
          const { history, turn } = chats[current];
          const { api, system } = people[current];
          if (what === 'title') await app.send([...history.slice(-2), user('Give this chat a title')], { api, system });
          else if (what === 'guard') await app.send(history.slice(-1), { api, system: 'Say whether this is safe.' });
          else if (what === 'memory')
            await app.send([...history, user('Go')], { api, system: 'List the lasting facts.' });
          else if (what === 'refused')
            await app.send([...history, user('Well?')], { api, system, answer: { status: 429 } });
          else if (what === 'thanks')
            await turn('thanks', {
              usesTool: false,
              answer: `Glad to help, for the ${app.server.requests.length}th time.`,
            });
          else await turn(undefined, { usesTool: what === 'tool' });
        }

        for (current = 0; current < chats.length; current++) await chats[current].finish();

        chats.forEach(({ losses }, index) => {
          const records = told[index];
          const story = `${JSON.stringify(people[index])}: ${script.flatMap(([who, what]) => (who % chats.length === index ? what : []))}`;
          const { isAnnounced } = people[index];
          const counts = losses.map(({ itemsRemoved, itemsModified, itemsAfter }) => ({
            itemsRemoved,
            itemsModified,
            itemsAfter,
          }));
          expect(records, story).toMatchObject(isAnnounced ? counts : losses);
          expect(records.filter(({ inferred }) => inferred)).toHaveLength(isAnnounced ? 0 : records.length);
          expect(
            records.slice(1).map(({ previousId }) => previousId),
            story,
          ).toEqual(records.slice(0, -1).map(({ id }) => id));
        });
      } finally {
        compaction.disable();
      }
    }),
    {
      seed: Number(process.env.FAULTS_SEED ?? 1),
      numRuns: 25 * Number(process.env.FAULTS_SCALE ?? 1),
      endOnFailure: true,
    },
  );
});
