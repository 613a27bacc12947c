// What follows a compaction in a transcript of Claude Code, in the shapes that 2.1.358 writes.
import { expect, test } from 'vitest';
import type { Report } from '../../src/cli/report/model.js';
import { runCli, scratchFolder } from '../cli/run-cli.js';
import { ClaudeSession, SOURCE, wrapped } from './sessions.js';

async function imported(session: ClaudeSession) {
  const cwd = scratchFolder({ 'a.jsonl': session.text });
  await runCli(['import', '--archive', 'a.jsonl'], { cwd });
  const { conversations, findings }: Report = JSON.parse((await runCli(['report', '--json'], { cwd })).stdout);
  return { cwd, compactions: conversations[0].compactions, findings: findings.map(({ name }) => name) };
}

const attach = (session: ClaudeSession, attachment: object) => session.add({ type: 'attachment', attachment });
const fileWith = (content: string) => ({ type: 'file', content: { type: 'text', file: { content } } });

function begun(...attachments: object[]) {
  const session = new ClaudeSession();
  session.user('Fix ticket DEP-4471.');
  for (const attachment of attachments) attach(session, attachment);
  session.say('Which zone?');
  return session;
}

function command(session: ClaudeSession, summary: string, preTokens: number) {
  session.compact(wrapped(summary), () => ({ trigger: 'manual', preTokens }));
  session.user('<local-command-caveat>Run by the user.</local-command-caveat>', { isMeta: true });
  session.user('<command-name>/compact</command-name>');
  session.user('<local-command-stdout>Compacted</local-command-stdout>');
}

const givers = (text: string) => [
  fileWith(text),
  { type: 'hook_additional_context', content: [text] },
  { type: 'hook_success', hookEvent: 'SessionStart', content: text },
  { type: 'invoked_skills', skills: [{ name: 'rules', content: text }] },
];

test('text that was attached is removed with the history, and the program’s reminders are no items', async () => {
  const unsent = { type: 'hook_success', hookEvent: 'Stop', content: 'Linted.' };
  const session = begun(...givers('Never deploy on a Friday.'), unsent, { type: 'date', date: '2026-01-01' });
  session.compact(wrapped('A ticket is being fixed.'));
  const { cwd, compactions } = await imported(session);

  expect(compactions).toMatchObject([{ itemsRemoved: 6, removed: { other: 4 } }]);
  expect((await runCli(['search', 'Friday'], { cwd })).stdout).toContain('Never deploy');
});

test.each(givers(`The ticket is DEP-4471.\n${SOURCE.repeat(20)}`))('$type puts a loss back', async (attachment) => {
  const session = begun();
  command(session, 'A ticket is being fixed.', 30_000);
  attach(session, attachment);
  session.user('Go on.');
  session.say('Done.', 12_000);

  expect((await imported(session)).compactions).toMatchObject([{ identifiersLost: 0, tokensAfter: 12_000 }]);
});

test('a file that the user then mentions does not', async () => {
  const session = begun();
  command(session, 'A ticket is being fixed.', 30_000);
  session.user('See @ticket');
  attach(session, fileWith('DEP-4471'));
  session.say('Done.');

  expect((await imported(session)).compactions).toMatchObject([{ identifiersLost: 1 }]);
});

test('a second /compact at once is applied, and has no size of the provider’s', async () => {
  const session = begun(fileWith(SOURCE));
  command(session, `A ticket is being fixed. ${SOURCE}`, 30_000);
  command(session, 'A ticket is open.', 2700);
  session.user('Go on.');
  session.say('Done.', 22_000);
  const { compactions, findings } = await imported(session);

  expect(compactions.map(({ tokensSource }) => tokensSource)).toEqual(['provider', 'estimate']);
  expect(findings).not.toContain('not_applied');
});

test('a refusal of the next request is a warning', async () => {
  const session = begun();
  session.compact(wrapped('A ticket is being fixed.'));
  const message = { role: 'assistant', model: '<synthetic>', content: [{ type: 'text', text: 'API Error: 400 No.' }] };
  session.add({ type: 'assistant', message, isApiErrorMessage: true, apiErrorStatus: 400 });

  expect((await imported(session)).findings).toEqual(['next_call_refused']);
});

test('a miss is seen by a call to another model', async () => {
  const session = begun();
  session.compact(wrapped('A ticket is being fixed.'));
  session.user('It was DEP-4471.');
  session.say('Noted.');
  Object.assign(session.rows.at(-1).message, { model: 'claude-haiku-4-5' });

  expect((await imported(session)).findings).toEqual(['repeated_by_user']);
});
