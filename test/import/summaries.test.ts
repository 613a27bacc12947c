import { expect, test } from 'vitest';
import type { Report } from '../../src/cli/report/model.js';
import { withoutClaudeWrapper } from '../../src/formats/summary-wrappers.js';
import { runCli, scratchFolder } from '../cli/run-cli.js';
import { ClaudeSession, PiSession, SOURCE, wrapped } from './sessions.js';

const FILES = '\n\n<read-files>\nsrc/a.ts\n</read-files>\n\n<modified-files>\nsrc/b.ts\n</modified-files>';
const SPLIT = '\n\n---\n\n**Turn Context (split turn):**\n\n';
const [EMPTY, FAILED] = [['empty_summary'], ['summarizer_failed']];

const CLAUDE: Record<string, [written: string, warnings: string[]]> = {
  empty: ['Summary:', EMPTY],
  blank: ['', EMPTY],
  acknowledged: ['Summary:\nOK.', EMPTY],
  refused: ["I'm sorry, but I can't help with that.", FAILED],
  error: ['API Error: 529 Overloaded', FAILED],
  short: ['Summary:\nThe fares are wrong.', []],
  stuck: ["I can't find the fares of zone three, so the user will send them.", []],
};
const PI: typeof CLAUDE = {
  filesOnly: [FILES, EMPTY],
  separatorOnly: [`No prior history.${SPLIT}${FILES}`, EMPTY],
  turnOnly: [`No prior history.${SPLIT}The fares are wrong.${FILES}`, []],
};

test("a summary is judged by what the summariser wrote, and not by the agent's words around it", async () => {
  const files: Record<string, string> = {};
  for (const [id, [written]] of Object.entries({ ...CLAUDE, ...PI })) {
    const session = id in PI ? new PiSession(id) : new ClaudeSession(id);
    session.user(SOURCE.repeat(8));
    const last = session.say('Read.', 5000 + Object.keys(files).length);
    if (session instanceof PiSession) session.compact(written, last, { tokensBefore: 9000 + written.length });
    else session.compact(wrapped(written));
    files[`${id}.jsonl`] = session.text;
  }
  const cwd = scratchFolder(files);

  await runCli(['import', '--archive', '.'], { cwd });
  const { conversations }: Report = JSON.parse((await runCli(['report', '--json'], { cwd })).stdout);

  expect(Object.fromEntries(conversations.map(({ id, compactions }) => [id, compactions[0]?.warnings]))).toEqual(
    Object.fromEntries(Object.entries({ ...CLAUDE, ...PI }).map(([id, [, warnings]]) => [id, warnings])),
  );
  expect((await runCli(['show', '--conversation', 'empty'], { cwd })).stdout).toContain('The summary is empty.');
});

test('a summary that quotes an earlier wrapper is whole', () => {
  const written = `The user said:\n${wrapped('Earlier.')}\n${SOURCE}\nThe end.`;

  expect(withoutClaudeWrapper(wrapped(written))).toBe(written);
});

test('explain quotes the summary, and not the path in its wrapper', async () => {
  const session = new ClaudeSession();
  session.user('My name is ada.');
  session.say('Hello.');
  session.compact(wrapped('The user is ada.'));
  const cwd = scratchFolder({ 'a.jsonl': session.text });

  await runCli(['import', '--archive', '.'], { cwd });
  const { conversations } = JSON.parse((await runCli(['explain', '--json', 'ada'], { cwd })).stdout);

  expect(conversations).toMatchObject([{ steps: [{ fate: 'summarized', passage: 'The user is ada.' }] }]);
});
