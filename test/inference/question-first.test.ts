// Inngest's AgentKit puts the current question in front of the history, and may send it again behind it. Its agents speak
// one after another, and a router is shown all that they are.
import { expect, test } from 'vitest';
import { scratch } from '../archive/support.js';
import { runCli } from '../cli/run-cli.js';
import { prose } from '../harm/chat.js';
import { instrument } from '../support/telemetry.js';
import { lookUp, resultOf, startApp, user } from './app.js';
import { SYSTEM } from './stories.js';

const RULE = 'Never put us above the third floor.';
const EDITOR = { model: 'small', system: `${SYSTEM.slice(0, SYSTEM.length / 2)} Add one tip of your own.` };
const keyOf = ({ kind, id, text }) => `${kind} ${id ?? text}`;

/** Gives how many distinct messages each of the first agent's requests lacked, of those that it had been sent or had written. */
async function runNetwork({ repeats = false, routes = false, hasEditor = false, keepsCalls = true, window = 3 }) {
  const app = await startApp();
  const [turns, losses] = [[], []];
  let [seed, had] = [0, []];
  for (let turn = 0; turn < 10; turn++) {
    const question = user(turn === 5 ? RULE : prose(++seed, 10));
    const said = [];
    const list = () => [question, ...turns.slice(-window).flat(), ...(repeats ? [question] : []), ...said];
    const route = () => routes && app.send(list(), { system: 'Pick who speaks next.', answer: lookUp('planner') });
    for (const answer of [...(turn % 2 ? [lookUp(prose(++seed, 4))] : []), prose(++seed, 25)]) {
      await route();
      const { reply, received } = await app.send(list(), { system: SYSTEM, answer });
      const sent = new Set(received.entries.map(keyOf));
      losses.push(had.filter((key) => !sent.has(key)).length);
      had = [...sent, keyOf(reply)];
      said.push(reply, ...(reply.kind === 'tool_call' ? [resultOf(reply)] : []));
    }
    await route();
    if (hasEditor) said.push((await app.send(list(), { ...EDITOR, answer: prose(++seed, 25) })).reply);
    await route();
    turns.push([question, ...said.filter(({ kind }) => keepsCalls || kind === 'assistant')]);
  }
  return losses.filter(Boolean);
}

test.each([
  {},
  { repeats: true },
  { repeats: true, routes: true },
  { repeats: true, routes: true, hasEditor: true },
  { hasEditor: true, keepsCalls: false, window: 100 },
])('a question in front of the history is neither a note nor a summary, and is lost once: %o', async (layout) => {
  const { compaction, records } = instrument();
  const losses = await runNetwork(layout);
  await compaction.flush();

  expect(losses.length).toBeGreaterThan(3);
  expect(records).toMatchObject(losses.map((itemsRemoved) => ({ strategy: 'truncate', itemsRemoved, warnings: [] })));
  expect(records.filter(({ previousId }) => !previousId)).toHaveLength(1);
});

test.each([{}, { repeats: true }])('lost names a rule that once stood in front: %o', async (layout) => {
  const { dir, archive } = scratch();
  const { compaction } = instrument({ archive });
  await runNetwork(layout);
  await compaction.flush();

  const [{ lost }] = JSON.parse((await runCli(['lost', '--dir', dir, '--json'])).stdout).conversations;
  expect(lost[0].text).toBe(RULE);
});
