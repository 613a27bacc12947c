import { DiagLogLevel, diag } from '@opentelemetry/api';
import { describe, expect, onTestFinished, test } from 'vitest';
import { exported } from '../support/telemetry.js';
import { prose, startChat, WAYS } from './chat.js';

describe.each(WAYS)('a compaction that is %s', (way) => {
  test('tells the pins that were reworded from those that were lost', async () => {
    const pinned = ['peanut', 'Never book a flight before 9', 'budget of 500 euros', /window seat/i, 'Lisbon'];
    const chat = await startChat(way, { pinned });
    await chat.say('No peanuts. Never book a flight before 9. I have a budget of 500 euros. A window seat to Lisbon.');
    await chat.talk(3);
    await chat.summarize(
      'Ada goes to Lisbon on a budget of 600 euros, in a seat by the window. Flights are booked from 9 on.',
    );
    await chat.talk(1);

    expect(chat.records).toMatchObject([
      {
        warnings: ['pinned_text_lost'],
        lostPins: ['peanut', 'budget of 500 euros', '/window seat/i'],
        rewordedPins: ['Never book a flight before 9'],
      },
    ]);
  });

  test('does not take a tool call that names the subject of a pin for the pin', async () => {
    const chat = await startChat(way, { pinned: ['Never refund order A-7731'] });
    await chat.say('Look it up.');
    await chat.use('glob', { pattern: 'orders/A-7731*' }, 'No files.');
    await chat.answer();
    await chat.talk(2);
    await chat.summarize('The agent looked for some files, and found none of them anywhere.');
    await chat.talk(1);

    expect(chat.records).toMatchObject([{ warnings: [] }]);
  });

  test('tells diag once of a pin that never matched', async () => {
    const said: string[] = [];
    const quiet = () => {};
    const warn = (message: string) => void said.push(message);
    diag.setLogger({ warn, error: warn, info: quiet, debug: quiet, verbose: quiet }, DiagLogLevel.WARN);
    onTestFinished(() => diag.disable());
    const chat = await startChat(way, { pinned: ['shellfish', 'Lisbon'] });
    await chat.say('To Lisbon.');
    for (const _ of [1, 2]) {
      await chat.talk(3);
      await chat.summarize(`Lisbon ${prose(chat.requests.length + 70, 20)}`);
    }
    await chat.talk(1);

    expect(said).toEqual([expect.stringContaining('"shellfish" has matched nothing')]);
  });

  test('counts the identifiers that it lost, and exports none', async () => {
    const chat = await startChat(way);
    await chat.say('Orders PX-40417 and PX-51822 went to ada@example.com.');
    await chat.use('read', { path: '/srv/shop/orders/refund.ts' }, 'It mentions ZZ-99120 too.');
    await chat.answer();
    await chat.talk(2);
    await chat.summarize('The user asked about order PX-40417, and the agent has read orders/refund.ts for it.');
    await chat.talk(1);

    expect(chat.records).toMatchObject([{ identifiersRemoved: 4, identifiersLost: 2, warnings: [] }]);
    expect(chat.records[0].lostIdentifiers).toEqual(way === 'announced' ? ['PX-51822', 'ada@example.com'] : undefined);
    expect(await exported.count('identifiers_lost')).toBe(2);
    expect(JSON.stringify(exported.compactions())).not.toContain('PX-');
  });

  test('counts an identifier of the user’s that one summary kept and the next lost', async () => {
    const chat = await startChat(way);
    await chat.say('Order PX-40417 is late.');
    for (const summary of [
      'The user has asked why order PX-40417 is late.',
      'Something that was bought has not come.',
    ]) {
      await chat.talk(3);
      await chat.summarize(summary);
    }
    await chat.talk(1);

    expect(chat.records).toMatchObject([0, 1].map((identifiersLost) => ({ identifiersRemoved: 1, identifiersLost })));
    expect(chat.records[1].lostIdentifiers).toEqual(way === 'announced' ? ['PX-40417'] : undefined);
  });

  test('has a miss where the user gives a lost identifier again, and none for one that was kept', async () => {
    const chat = await startChat(way);
    await chat.say('Orders PX-40417 and PX-51822 are late.');
    await chat.talk(3);
    await chat.summarize('The user has asked why order PX-40417 is late, and has had no answer so far.');
    await chat.talk(1);
    await chat.say('And PX-40417?');
    expect(exported.events('miss')).toEqual([]);
    await chat.say('I told you: px-51822.');
    await chat.say('PX-51822!');

    expect(exported.events('miss')).toEqual([{ id: chat.records[0].id, miss_type: 'repeated_by_user' }]);
  });

  const file = Array.from({ length: 100 }, (_, line) => prose(2000 + line, 8));
  const report = `${prose(9, 80)}\nTests: 12 passed`;
  test.each([
    ['another range of the file is a miss', 'cat', file.slice(20, 80), 1],
    ['a file that has changed is none', 'read', file.with(50, 'a line that was edited since'), 0],
    ['the same test run is none', 'test', [report], 0],
  ])('judges by the result: %s', async (_, tool, lines, misses) => {
    const chat = await startChat(way);
    await chat.say('Fix it.');
    await chat.use('read', { file: 'a' }, file.join('\n'));
    await chat.use('test', {}, report);
    await chat.answer();
    await chat.talk(1);
    await chat.summarize();
    await chat.talk(1);
    await chat.use(tool, tool === 'cat' ? { from: 20 } : { file: 'a' }, lines.join('\n'));
    await chat.answer();

    const events = exported.events('miss');
    expect(chat.warnings()).toEqual([]);
    expect(events).toMatchObject(Array(misses).fill({ id: chat.records[0].id, 'gen_ai.tool.name': tool }));
    for (const { refetched_tokens: tokens } of events) expect(tokens).toBeGreaterThan(lines.join().length / 8);
  });
});
