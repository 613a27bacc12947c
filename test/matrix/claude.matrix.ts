import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { writeFixture } from './claude/fixture.js';
import { CLI, sealedApp } from './claude/run.js';
import { CLAUDE_AGENT_SDK } from './versions.js';

const { app, run } = sealedApp(CLAUDE_AGENT_SDK.newest);

const SUMMARY = 'They asked about an order.';

/** The program merges a user's messages, and adds reminders that are no part of the history. A reply is one item. */
const itemsIn = ({ entries }) =>
  new Set(
    entries
      .filter(({ text }) => !text.startsWith('<system-reminder>'))
      .map((entry) => (['assistant', 'tool_call'].includes(entry.kind) ? entry.position : entry)),
  ).size;

/** The last turn's request before each summariser's, and the first after it. */
const around = (requests) =>
  requests.flatMap(({ isSummarizer }, at) => (isSummarizer ? { last: requests[at - 1], next: requests[at + 1] } : []));

const boundariesIn = (messages) => messages.flatMap((message) => message.compact_metadata ?? []);

/** After `/compact`, the next request also has three notes on that command, and the new question. */
const ADDED_BY_COMMAND = 4;

function expectCommand(record, { last, next }) {
  expect(record).toMatchObject({
    framework: 'claude_agent_sdk',
    outcome: 'applied',
    trigger: 'manual',
    strategy: 'summarize',
    effect: 'view',
    itemsBefore: itemsIn(last) + 1,
    itemsAfter: itemsIn(next) - ADDED_BY_COMMAND,
    tokensSource: 'provider',
  });
  expect(record.part.content).toBe(SUMMARY);
  expect(next.entries.map(({ text }) => text).join()).toContain(SUMMARY);
}

// Most of a scenario's time is spent waiting for the program.
describe.concurrent('the Claude Agent SDK', () => {
  test("the manual's hook puts a rule that the summary dropped into the next request, each time", async () => {
    const [, settings] = /```json\n(.*?)```/s.exec(readFileSync('docs/lost.md', 'utf8'));
    app.write('hook-settings.json', settings);
    const [hooked, plain] = [await run('handedBack', 'unwatched'), await run('forkedLater', 'unwatched')];
    const onSummary = ({ requests }) =>
      requests
        .map(({ isSummarizer, entries }) => (isSummarizer ? '' : entries.map(({ text }) => text).join('\n')))
        .filter((text) => text.includes(SUMMARY));

    expect(boundariesIn(hooked.messages).map(({ trigger }) => trigger)).toEqual(['manual', 'manual', 'auto']);
    expect(onSummary(hooked).length).toBeGreaterThanOrEqual(3);
    for (const text of onSummary(hooked)) expect(text).toMatch(/own words.*\n- Never refund order A-7731\./s);
    expect(onSummary(plain)[0]).not.toContain('Never refund');
  });

  test('two compactions are reported as the model saw them, and the app sees no difference', async () => {
    const [watched, unwatched] = [await run('twice'), await run('twice', 'unwatched')];
    const { records, requests, messages } = watched;
    if (process.env.OTEL_COMPACTION_WRITE_FIXTURE) writeFixture(watched);

    expect(watched).toMatchObject({ started: 2, flushed: 2, stderr: '', recalled: [expect.anything()] });
    for (const [at, { pre_tokens, duration_ms }] of boundariesIn(messages).entries()) {
      expectCommand(records[at], around(requests)[at]);
      expect(records[at]).toMatchObject({ tokensBefore: pre_tokens, durationSeconds: duration_ms / 1000 });
    }
    expect(records[0]).toMatchObject({ conversationId: messages[0].session_id, warnings: ['pinned_text_lost'] });
    expect(records[1]).toMatchObject({ previousId: records[0].id, callsSincePrevious: 2, warnings: [] });

    const withoutIds = (value) => JSON.stringify(value).replace(/[\da-f]{8}-[\da-f-]{27}/g, 'id');
    const asSeen = ({ messages, requests, shape, errors }) => ({
      messages: messages.map(({ type, subtype, event, message }) => withoutIds([type, subtype, event, message])),
      requests: withoutIds(requests),
      shape,
      errors,
    });
    expect(asSeen(watched)).toEqual(asSeen(unwatched));
    expect(messages.map(({ type }) => type)).toContain('stream_event');
  });

  test.each(['automatic', 'overflowed', 'subagent'])('%s: the size after is that of the next request', async (name) => {
    const { records, requests, flushed } = await run(name);
    const [{ last, next }] = around(requests);

    expect(flushed).toBe(records.length);
    expect(records.filter(({ outcome }) => outcome === 'applied')).toMatchObject([
      {
        trigger: 'token_threshold',
        // A refused request has the same items. Any other gains its reply, and a question or a result.
        itemsBefore: itemsIn(last) + (last.usage ? 2 : 0),
        itemsAfter: itemsIn(next),
        tokensAfter: next.usage.inputTokens,
        ...(name === 'subagent' && { agentName: 'clerk', conversationId: expect.stringContaining('/agent-') }),
      },
    ]);
  });

  test.each(['forked', 'rewound', 'configOfQuery', 'configOfProcess', 'core', 'startup', 'prewarm', 'owned'])(
    '%s: the transcript is found, and what is lost is archived',
    async (name) => {
      const { records, requests, recalled, errors, stderr } = await run(name);

      expect({ errors, stderr }).toEqual({ errors: [], stderr: '' });
      expect(records).toHaveLength(1);
      expectCommand(records[0], around(requests)[0]);
      expect(recalled).toHaveLength(1);
      expect(records[0].userId).toBe(name === 'owned' ? 'ada' : undefined);
    },
  );

  test('a sub-agent in the background is reported too', async () => {
    const { records } = await run('background');

    expect(records).toMatchObject([{ outcome: 'applied', agentName: 'clerk', itemsBefore: 9, itemsAfter: 3 }]);
  });

  test.each(['instructed', 'appended', 'remembered'])('%s: what the instructions hold is not lost', async (name) => {
    const { records, folder } = await run(name);
    await app.node(CLI, 'import', folder, '--dir', `${folder}-import`);
    const { overall } = JSON.parse((await app.node(CLI, 'report', '--json', '--dir', `${folder}-import`)).stdout);

    expect(records).toMatchObject([{ itemsBefore: 8, warnings: [], identifiersRemoved: 1, identifiersLost: 0 }]);
    expect(overall.identifiers).toEqual({ removed: 1, lost: 0 });
  });

  test('a fork goes on from a compaction that was made before it', async () => {
    const { records, requests, stderr } = await run('forkedLater', 'record');

    expectCommand(records[1], { last: around(requests)[1].last, next: around(requests)[0].next });
    expect(records[1]).toMatchObject({ previousId: records[0].id, callsSincePrevious: 3 });
    expect(records[1].conversationId).not.toBe(records[0].conversationId);
    expect(stderr).toContain('2 misses');
  });

  test('an app that ends with no flush has its entry, which an import of the session does not double', async () => {
    const { records, folder } = await run('unflushed', 'record');
    await app.node(CLI, 'import', '--archive', join(folder, `${records[0].conversationId}.jsonl`), '--dir', folder);

    expect(records).toMatchObject([{ itemsRemoved: 7, warnings: ['pinned_text_lost'] }]);
    expect((await app.node(CLI, 'show', '--dir', folder)).stdout.match(/^ +\S+(?= .* 7 items)/gm)).toEqual([
      `  ${records[0].id}`,
    ]);
  });

  test('with no transcript, record and report give no all-clear', async () => {
    const { stderr, folder } = await run('unpersisted', 'record');
    const { stdout } = await app.node(CLI, 'report', join(folder, 'recordings'));

    for (const text of [stderr, stdout])
      expect(text.replace(/\s+/g, ' ')).toMatch(/What 1 compaction removed is unknown.*leave `persistSession` on/);
    expect(stdout).not.toContain('No warnings');
  });

  test.each([
    ['mentioned', ['pinned_text_lost']],
    ['putBack', []],
  ])('%s: a pin in attached text is lost only if the next request lacks it', async (name, warnings) => {
    const { records, requests } = await run(name);
    const [{ last, next }] = around(requests);

    expect([last, next].map((request) => JSON.stringify(request).includes('Never refund'))).toEqual([
      true,
      warnings.length === 0,
    ]);
    expect(records).toMatchObject([{ warnings }]);
  });

  test('an app that leaves at the boundary still gets the items', async () => {
    const { records } = await run('leftAtBoundary');
    expect(records).toMatchObject([{ part: { content: SUMMARY }, warnings: ['pinned_text_lost'] }]);
  });

  test('a refusal of the next request is a warning', async () => {
    const { folder } = await run('nextRefused', 'record');
    expect((await app.node(CLI, 'report', join(folder, 'recordings'))).stdout).toContain('next_call_refused');
  });

  test('a session is followed from query to query', async () => {
    const { records, requests } = await run('resumed');

    expectCommand(records[0], around(requests)[0]);
    expect(records).toMatchObject([{}, { previousId: records[0].id, callsSincePrevious: 1 }]);
  });

  test.each(['unpersisted', 'stored', 'exited'])('%s: the items are unknown, and the rest is told', async (name) => {
    const { records, messages, stderr } = await run(name);

    expect(stderr.match(/pins are not checked and nothing is archived/g)).toHaveLength(1);
    expect(records).toMatchObject([{ outcome: 'applied', tokensBefore: boundariesIn(messages)[0].pre_tokens }]);
    expect(records[0].part.content).toBe(SUMMARY);
    expect(records[0]).not.toHaveProperty('itemsBefore');
    expect(records[0]).not.toHaveProperty('itemsRemoved');
  });

  const tooFew = { outcome: 'skipped', skipReason: 'too_few_groups' };
  const refused = { outcome: 'failed', warnings: ['summarizer_failed'] };
  const aborted = { outcome: 'failed', errorType: 'AbortError', warnings: [] };
  test.each(
    Object.entries({
      tooLittle: [{ outcome: 'applied' }, tooFew, tooFew],
      blocked: [{ outcome: 'skipped' }],
      refused: [refused],
      blank: [refused],
      emptySummary: [{ outcome: 'applied', warnings: ['empty_summary', 'pinned_text_lost'] }],
      refusal: [{ outcome: 'applied', warnings: ['summarizer_failed', 'pinned_text_lost'] }],
      refusedAhead: [tooFew, refused],
      interrupted: [aborted],
      left: [aborted],
      closed: [aborted],
      aborted: [aborted],
      leftTooLate: [{ outcome: 'applied', itemsRemoved: 7 }],
    }),
  )('%s: its outcome is told', async (name, expected) => {
    const { records, started, flushed, errors } = await run(name);

    expect(records).toMatchObject(expected);
    expect([started, flushed]).toEqual([expected.length, expected.length]);
    expect(JSON.stringify(records)).not.toContain('private reason');
    expect(errors).toEqual(name === 'aborted' ? ['Claude Code process aborted by user'] : []);
  });

  test('record has each call with its final usage, and no content', async () => {
    const { stderr, folder, requests } = await run('twice', 'record');
    const turns = requests.filter(({ isSummarizer }) => !isSummarizer);
    const recordings = join(folder, 'recordings');
    const text = readdirSync(recordings, { recursive: true, encoding: 'utf8' })
      .filter((file) => file.endsWith('.jsonl'))
      .map((file) => readFileSync(join(recordings, file), 'utf8'))
      .join('');
    const counts = (name: string) =>
      [...text.matchAll(new RegExp(`"gen_ai.usage.${name}_tokens","value":{"intValue":"?(\\d+)`, 'g'))].map(
        ([, n]) => +n,
      );

    expect(stderr).toContain(`Recorded ${turns.length} model calls, 2 compactions in 2 checks, 1 warning, 2 misses.`);
    expect(counts('output')).toEqual(turns.map(({ usage }) => usage.outputTokens));
    expect(text).not.toMatch(/refund|A-7731/);
    expect((await app.node(CLI, 'check', recordings)).stdout).toContain('Passed');
    expect((await app.node(CLI, 'report', recordings)).stdout).toContain('repeated_by_user');
  });

  test('an app that no hook reached is told so', async () => {
    const { stderr } = await run('unhooked', 'unwatched');

    expect(stderr).toContain('The app used the Claude Agent SDK, but no module hook saw it.');
  });

  test('record gives no all-clear for requests that it cannot see', async () => {
    const { stderr } = await run('uncompacted', 'record');

    expect(stderr).toBe(
      'otel-compaction: Recorded 2 model calls. The Claude Agent SDK sends its requests from another process, so only ' +
        'what it announces is seen. record --proxy sees the rest.\n',
    );
  });
});

// Its messages have no times, its transcript has no system prompt, and it keeps no message beside the summary.
describe.concurrent('the oldest Claude Agent SDK', () => {
  const oldest = sealedApp(CLAUDE_AGENT_SDK.oldest);

  test('a command is reported as the model saw it, with the system prompt of the options', async () => {
    const { records, requests, recalled, stderr } = await oldest.run('instructed');

    expectCommand(records[0], around(requests)[0]);
    expect(records).toMatchObject([{ warnings: [], identifiersLost: 0 }]);
    expect({ recalled, stderr }).toEqual({ recalled: [expect.anything()], stderr: '' });
  });

  test.each(['automatic', 'subagentReadLate'])('%s: the size after is that of the next request', async (name) => {
    const { records, requests } = await oldest.run(name);
    const [{ last, next }] = around(requests);

    expect(records).toMatchObject([
      { itemsBefore: itemsIn(last) + 2, itemsAfter: itemsIn(next), tokensAfter: next.usage.inputTokens },
    ]);
  });
});

test.concurrent.each(['twice', 'automatic', 'resumed'])(
  'through the proxy, the requests of the scenario "%s" show each compaction, and its cost, which no transcript has',
  async (scenario) => {
    const { requests, folder } = await run(scenario, 'proxy');
    const { stdout } = await app.node(CLI, 'report', '--json', '--dir', folder);
    const { conversations } = JSON.parse(stdout);
    // A summary that no request follows has replaced nothing yet.
    const summarizers = requests.slice(0, -1).filter(({ isSummarizer }) => isSummarizer);

    expect(summarizers.length).toBeGreaterThan(0);
    expect(conversations).toMatchObject([
      { compactions: summarizers.map(({ usage }) => ({ strategy: 'summarize', summarizer: usage })) },
    ]);
  },
);
