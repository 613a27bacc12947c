// The Responses API lets an app send the id of a reply in place of its text.
import OpenAI from 'openai';
import { expect, onTestFinished, test, vi } from 'vitest';
import { runCli } from '../cli/run-cli.js';
import { prose } from '../harm/chat.js';
import { startModelServer } from '../support/model-server.js';
import { instrument } from '../support/telemetry.js';
import { scratch } from './support.js';

const RULE = 'Never book anything with shellfish.';

async function slideWindow(config) {
  const { compaction } = instrument(config);
  const server = await startModelServer(({ number }) => prose(number, 30));
  onTestFinished(server.close);
  const client = new OpenAI({ apiKey: 'scripted', baseURL: `${server.url}/v1` });
  const input = [];
  for (let turn = 0; turn < 7; turn++) {
    input.push({ role: 'user', content: turn === 1 ? RULE : prose(100 + turn, 12) });
    const { output } = await client.responses.create({ model: 'main', input: input.slice(-7) });
    input.push({ type: 'item_reference', id: output[0].id });
  }
  await compaction.flush();
}

test('the archive has the replies that they stood for, so lost can tell what is gone', async () => {
  const { dir, archive } = scratch();
  await slideWindow({ archive });

  expect(await archive.search(prose(1, 30))).toMatchObject([{ type: 'assistant_message', fate: 'removed' }]);
  const [{ lost, unknown }] = JSON.parse((await runCli(['lost', '--dir', dir, '--json'])).stdout).conversations;
  expect([lost[0].text, unknown]).toEqual([RULE, []]);
});

test.each([
  [RULE, [[expect.stringContaining('A pin may have been lost'), {}]]],
  [prose(106, 12), []],
])('a pin that only a reference may still hold is said to go unchecked, once: %s', async (pin, warnings) => {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  await slideWindow({ pinned: [pin] });
  expect(warn.mock.calls).toMatchObject(warnings);
});
