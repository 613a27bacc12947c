import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli, scratchFolder } from '../cli/run-cli.js';
import { ClaudeSession, PiSession, toolUse } from '../import/sessions.js';
import { prose } from './billing-model.js';

const BASE = 20_000;

/** Each turn reads a file of about 4,000 tokens, and every fifth runs a short command. It summarises above `limit`. */
function claudeSession(turns, limit, model = 'claude-opus-4-5') {
  const session = new ClaudeSession();
  let [size, cached] = [BASE, 0];
  const reply = (block) => {
    session.reply([block]);
    const usage = {
      input_tokens: 0,
      cache_read_input_tokens: cached,
      cache_creation_input_tokens: size - cached,
      output_tokens: 40,
    };
    Object.assign(session.rows.at(-1).message, { model, usage });
    [cached, size] = [size, size + 40];
  };
  for (let turn = 0; turn < turns; turn++) {
    session.user(`Task ${turn}: ${prose(turn, 8)}`);
    const isCommand = turn % 5 === 4;
    reply({ ...toolUse(`c${turn}`, `f${turn}`), name: isCommand ? 'Bash' : 'Read' });
    session.result(`c${turn}`, prose(100 + turn, isCommand ? 300 : 3000 + 75 * (turn % 10)));
    size += isCommand ? 400 : 4000 + 100 * (turn % 10);
    if (size > limit) {
      session.compact(prose(500 + turn, 1500), () => ({ preTokens: size }));
      [size, cached] = [BASE + 2000, BASE];
    }
    reply({ type: 'text', text: `Task ${turn} is done.` });
  }
  return session;
}

async function imported(...sessions) {
  const cwd = scratchFolder(Object.fromEntries(sessions.map(({ text }, at) => [`in/${at}.jsonl`, text])));
  const cli = (...args) => runCli(args, { cwd });
  await cli('import', 'in');
  return { cwd, cli, json: async (...args) => JSON.parse((await cli(...args, '--json')).stdout) };
}

test('a late threshold gets an earlier one that Claude Code can be set to, with its saving and its risk', async () => {
  const { cli, json, cwd } = await imported(claudeSession(120, 167_000));
  const { verdict, recommended, replayed, actual, options } = await json('tune');
  const { stdout } = await cli('tune');

  expect(verdict).toBe('change');
  expect(replayed.compactions).toBe(actual.compactions);
  expect((replayed.cost - replayed.estimatedCost) / actual.cost).toBeCloseTo(1, 1);
  expect(recommended).toMatchObject({ policy: 'summarize', saves: expect.closeTo(replayed.cost - recommended.cost) });
  expect(recommended.tokenThreshold).toBeGreaterThanOrEqual(67_000);
  expect(recommended.userMessagesSummarizedTwice).toBeGreaterThan(replayed.userMessagesSummarizedTwice);
  expect(recommended.setting).toContain(
    `\`CLAUDE_CODE_AUTO_COMPACT_WINDOW\` to ${recommended.tokenThreshold + 33_000},`,
  );
  expect(new Set(options.map(({ policy }) => policy))).toEqual(new Set(['summarize', 'clear', 'window']));
  expect(stdout).toMatch(/That saves about \$\d.*The risk is.*recommended.*ASSUMED.*estimated from the sizes/s);
  expect(stdout.split('\n').filter((line) => line.length > 80)).toEqual([]);

  await cli('report', '--html', 'page.html');
  const page = readFileSync(join(cwd, 'page.html'), 'utf8');
  expect(page.match(/>(present|recommended)<\/text>/g)).toHaveLength(4);
  expect(page).toContain(
    `<th scope="row">summarise at ${recommended.tokenThreshold.toLocaleString('en-US')} (recommended)</th>`,
  );
});

test("a threshold that is as good as any stays, and none above the model's window is recommended", async () => {
  const { json } = await imported(claudeSession(120, 70_000));
  expect(await json('tune', '--threshold', '60k')).toMatchObject({
    verdict: 'keep',
    recommended: { policy: 'present', saves: 0 },
  });
  // Where input costs next to nothing, never to summarise would be the cheapest.
  const { options, recommended } = await json('tune', '--threshold', '900,000', '--price', '0.001,500');
  expect(options[0]).toMatchObject({ compactions: 0, fits: false });
  expect(options[0].cost).toBeLessThan(recommended.cost / 2);
  expect(recommended.policy).toBe('present');
});

test('a saving that loses no more comes before a larger one that does', async () => {
  const { json } = await imported(claudeSession(40, 167_000));
  const { options, recommended, replayed } = await json('tune', '--threshold', '70k', '--threshold', '120k');

  expect(options[0].cost).toBeLessThan(options[1].cost - 0.05 * replayed.cost);
  expect(options[0].userMessagesSummarizedTwice).toBeGreaterThan(0);
  expect(recommended).toMatchObject({ tokenThreshold: 120_000, userMessagesSummarizedTwice: 0 });
});

test('beside a saving that loses more, it names the threshold that forgets the least', async () => {
  const late = await imported(claudeSession(60, 167_000));
  expect(await late.json('tune', '--threshold', '70k')).toMatchObject({
    verdict: 'change',
    safest: { policy: 'present', saves: 0 },
  });
  expect((await late.json('tune', '--threshold', '160k')).safest).toBeUndefined();

  // The second session shows that the model takes more.
  const { cli, json } = await imported(claudeSession(60, 70_000), claudeSession(44, 1e6));
  const tried = ['tune', '--threshold', '67k', '--threshold', '160k', '--price', '3,15'];
  const { recommended, safest } = await json(...tried);
  expect(recommended.userMessagesSummarizedTwice).toBeGreaterThan(0);
  expect(safest).toMatchObject({ tokenThreshold: 160_000, userMessagesSummarizedTwice: 0 });
  expect((await cli(...tried)).stdout.replace(/\s+/g, ' ')).toMatch(
    /To forget the least, summarise at 160,000 tokens: none of .*, and it adds about \$.* to 193000,/,
  );
});

test('a threshold that thrashes is not kept, however cheap', async () => {
  const { json } = await imported(claudeSession(40, 24_000));
  const { replayed, recommended } = await json('tune', '--threshold', '100k', '--price', '3,0.001');

  expect(replayed.thrashes).toBe(true);
  expect(recommended).toMatchObject({ tokenThreshold: 100_000, thrashes: false });
  expect(recommended.saves).toBeLessThan(0);
});

test('one conversation is tuned by itself', async () => {
  const [long, short] = [claudeSession(40, 70_000), claudeSession(20, 70_000)];
  const { cli, json } = await imported(long, short);

  expect(await json('tune', '--conversation', short.id)).toMatchObject({ calls: 40 });
  expect((await cli('tune', '--conversation', 'other')).stderr).toContain('no model calls of a conversation "other"');
});

test('a price with no cache rate and a threshold that thrashes are pointed out', async () => {
  const { cli } = await imported(claudeSession(40, 167_000));
  const { stdout } = await cli('tune', '--threshold', '20k', '--price', '3,15');

  expect(stdout).toMatch(/summarise at 20,000 .* thrashes\n.*A cached token costs as much/s);
});

test('thin data and a model with no price get no recommendation, and say why', async () => {
  const thin = await imported(claudeSession(4, 167_000));
  expect(await thin.json('tune')).not.toHaveProperty('recommended');
  expect((await thin.cli('tune')).stdout).toContain('too thin');

  const unreported = claudeSession(40, 167_000);
  for (const { message } of unreported.rows.filter((row) => row.message?.usage).slice(3)) delete message.usage;
  expect((await (await imported(unreported)).cli('tune')).stdout).toMatch(/Too few calls have their input tokens/);

  const { json } = await imported(claudeSession(80, 167_000, 'home-made'));
  const unpriced = await json('tune');
  expect(unpriced.verdict).toBe('no_price');
  expect(unpriced.actual).not.toHaveProperty('cost');
  expect((await json('tune', '--price', '5,25,0.5,6.25')).verdict).toBe('change');
});

test('each agent of a recording is tuned by itself', async () => {
  const pi = new PiSession();
  for (let turn = 0; turn < 30; turn++) {
    pi.user(prose(turn, 3000));
    pi.say('Done.', 4000 * (turn + 1));
  }
  const { agents, actual } = await (await imported(claudeSession(60, 167_000), pi)).json('tune');
  expect(agents.map(({ framework }) => framework)).toEqual(['claude_code', 'pi']);
  expect(agents[0].actual.cost + agents[1].actual.cost).toBeCloseTo(actual.cost);
  expect(agents[1].recommended.setting).toContain(
    `reserveTokens\` in its settings.json to ${200_000 - agents[1].recommended.tokenThreshold}.`,
  );
});

test("the report names the tools that fill the context, in the provider's tokens, with what clearing saves", async () => {
  const { toolResults } = await (await imported(claudeSession(10, 167_000))).json('report');
  const near = (value) => expect.toSatisfy((got) => Math.abs(got / value - 1) < 0.05);
  expect(toolResults.tools).toMatchObject([
    { tool: 'Read', results: 8, tokens: near(8 * 4400) },
    { tool: 'Bash', results: 2, tokens: near(800) },
  ]);
  // The largest came in the ninth turn, so two calls read it again, at $0.50 a million.
  expect(toolResults.largest[0]).toMatchObject({
    tool: 'Read',
    tokens: near(4800),
    clearingSaves: near((2 * 4800 * 0.5) / 1e6),
  });
});

test.each([
  [['--threshold', 'many'], '--threshold takes a number of tokens'],
  [['--threshold', '80'], '--threshold takes a number of tokens'],
  [[], 'There is no recording'],
  [['empty.json'], 'no model calls to replay'],
])('tune %j names the cause', async (args, cause) => {
  const cwd = scratchFolder({ 'empty.json': '{"resourceSpans":[]}' });
  expect(await runCli(['tune', ...args], { cwd })).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
});

test("the manual's commands run, and a threshold that is named is tried", async () => {
  const { cli } = await imported(claudeSession(120, 167_000));
  const [, block] = /```sh\n(.*?)```/s.exec(readFileSync('docs/tune.md', 'utf8'));
  const [usual, chosen] = await Promise.all(
    block
      .trim()
      .split('\n')
      .map((line) => cli(...line.split(' ').slice(2))),
  );

  expect(usual).toMatchObject({ code: 0, stdout: expect.stringContaining('CLAUDE_CODE_AUTO_COMPACT_WINDOW') });
  expect(chosen).toMatchObject({ code: 0, stdout: expect.stringMatching(/80,000.*120,000/s) });
});

test('nothing is recommended from a replay that cannot account for the bill', async () => {
  const session = claudeSession(120, 167_000);
  // What comes before the history shrinks a lot, as when most of the tools are taken away.
  for (const [at, { message }] of session.rows.filter((row) => row.message?.usage).entries())
    if (at < 20) message.usage.cache_read_input_tokens += 300_000;
  const { cli, json } = await imported(session);
  const { verdict, recommended, replayed, actual } = await json('tune');

  expect(Math.abs(replayed.cost / actual.cost - 1)).toBeGreaterThan(0.2);
  expect([verdict, recommended]).toEqual(['unlike', undefined]);
  expect((await cli('tune')).stdout).toMatch(/nothing\s+is\s+recommended/);
});
