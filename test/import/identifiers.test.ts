import { expect, test } from 'vitest';
import type { Report } from '../../src/cli/report/model.js';
import { runCli, scratchFolder } from '../cli/run-cli.js';
import { ClaudeSession } from './sessions.js';

test('show and report agree on the identifiers that went with an earlier summary', async () => {
  const session = new ClaudeSession('s1');
  session.user('Order PX-40417 is late.');
  session.say('It left the depot as parcel TR-88120.');
  session.compact('The user asked about order PX-40417, which left as parcel TR-88120.');
  session.user('Go on.');
  session.say('It is on its way.');
  session.compact('Something that was bought has not come.');
  session.say('Anything else?');
  const cwd = scratchFolder({ 'a.jsonl': session.text });
  await runCli(['import', '--archive', 'a.jsonl'], { cwd });
  const [report, shown] = await Promise.all([runCli(['report', '--json'], { cwd }), runCli(['show'], { cwd })]);

  const { conversations }: Report = JSON.parse(report.stdout);
  expect(conversations[0]?.compactions.map(({ identifiersLost }) => identifiersLost)).toEqual([0, 1]);
  expect(shown.stdout.match(/\d+ lost identifiers?/g)).toEqual(['1 lost identifier']);
});
