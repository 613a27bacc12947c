import { cpSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { QUESTIONS } from '../../examples/demo/script.js';
import { CHROMIUM_PATH, launchChromium } from '../../scripts/chromium.js';
import { ROOT, type ScratchApp, scratchApps, TSX } from '../package/scratch-app.js';
import { CLI, NODE, start, startRecord } from './record-support.js';

const newApp = scratchApps();
const report = (app: ScratchApp, ...args: string[]) => start(app, [NODE, CLI, 'report', ...args]).ended;

async function browse(file: string) {
  const browser = await launchChromium();
  const page = await browser.newPage({ offline: true, viewport: { width: 768, height: 900 } });
  const noise: string[] = [];
  page.on('request', (request) => request.url().startsWith('file:') || noise.push(request.url()));
  page.on('console', (message) => noise.push(message.text()));
  page.on('pageerror', (error) => noise.push(error.message));
  onTestFinished(async () => {
    await browser.close();
    expect(noise).toEqual([]);
  });
  await page.goto(pathToFileURL(file).href);
  return page;
}

describe('the demo', () => {
  const DIR = ['--dir', '.compaction/demo'];
  let app: ScratchApp;
  let output: string;
  beforeAll(async () => {
    app = newApp().install('openai');
    for (const folder of ['examples/demo', 'examples/support'])
      cpSync(join(ROOT, folder), join(app.folder, folder), { recursive: true });
    app.write('package.json', '{ "type": "module" }');
    output = (await app.node(TSX, 'examples/demo/main.ts')).stdout;
  });

  test('ends at the compaction that lost the allergy, in an app that does not mention the package', async () => {
    const { conversations } = JSON.parse((await report(app, ...DIR, '--json')).stdout);
    const [{ compactions }] = conversations;

    expect(readFileSync(join(ROOT, 'examples/demo/app.mjs'), 'utf8')).not.toMatch(/compaction|otel/i);
    expect(compactions).toHaveLength(2);
    expect(output.split('explain allergy')[1]).toMatch(new RegExp(`lost.*${compactions[1].id.slice(0, 8)}`, 'is'));
  });

  test('has every call in its plot, and the summary in those that were sent one', async () => {
    const [{ series }] = JSON.parse((await report(app, ...DIR, '--json')).stdout).conversations;
    const hasSummary = series.filter(({ kind }) => kind === 'call').map(({ byType }) => 'summary' in byType);

    expect(hasSummary).toEqual(QUESTIONS.map((_, turn) => turn >= 5));
  });

  test('has no content on a page without the flag, which names the command', async () => {
    await report(app, ...DIR, '--html', 'plain.html');
    const page = readFileSync(join(app.folder, 'plain.html'), 'utf8');

    expect(page).not.toMatch(/peanut|Lisbon|TP-48213|<script/);
    expect(page).toContain('report --html report.html --with-content');
  });

  test.skipIf(!CHROMIUM_PATH)('has a page that leads with the allergy, whose link outlives a search', async () => {
    const page = await browse(join(app.folder, '.compaction/demo/report.html'));
    expect(await page.textContent('main .card')).toMatch(/^The agent has lost.*?allergic to peanuts.*Remedy/s);
    expect(await page.textContent('main')).not.toContain('No warnings');
    expect(
      await page.locator('.comparison .said li', { hasText: 'allergic' }).locator('.tag').allTextContents(),
    ).toEqual(['kept', 'dropped']);
    expect(await page.locator('.message:visible').count()).toBe(0);

    await page.fill('.search input', 'Alfama is prettier');
    expect(await page.isVisible('#c1-2-text')).toBe(false);
    await page.click('.lost a');
    expect(await page.isVisible('#c1-2-text')).toBe(true);
  });

  test.skipIf(!CHROMIUM_PATH)('has a page whose search finds the summary that lacks the allergy', async () => {
    const page = await browse(join(app.folder, '.compaction/demo/report.html'));
    expect(await page.locator('body > :not(svg)').first().textContent()).toContain('This page holds conversations');

    expect(await page.locator('.message mark.identifier').allTextContents()).toContain('PENA-771204');

    await page.fill('.search input', 'Allergy');
    expect(await page.locator('.found').allTextContents()).toEqual([
      'in 1 removed item, in the summary',
      'in 1 removed item, not in the summary',
    ]);
    expect(await page.locator('.message:visible').count()).toBe(2);
    // "Pena" and "Palace" have these letters, and no word is one of them.
    for (const absent of ['submarine (', 'pen ace']) {
      await page.fill('.search input', absent);
      expect(await page.textContent('.search output')).toBe('Not found');
    }
    await page.fill('.search input', '“BELEM!”');
    expect(await page.textContent('.search output')).toBe('Found in 1 compaction');
    await page.fill('.search input', '');
    for (const summary of await page.locator('.removed > summary').all()) await summary.click();
    expect(await page.locator('.message:visible').count()).toBe(await page.locator('.message').count());
  });
});

test.skipIf(!CHROMIUM_PATH)(
  'what was said stays text, whole, with its lines and its marks, in a private file',
  async () => {
    const text = `</div></script><script>console.log(1)</script><img src=x onerror=console.log(2)>&amp;\n  no peanuts ${'W'.repeat(3000)}`;
    const app = newApp();
    const source = `
    const { CompactionInstrumentation } = require('otel-compaction');
    const compaction = new CompactionInstrumentation({ pinned: ['no peanuts'] });
    const content = ${JSON.stringify(text)};
    const said = [{ role: 'user', content }, { role: 'user', content: 'Go on' }];
    compaction.traceCompaction({ items: said, conversationId: 'trip' }, () => said.slice(1));`;
    await startRecord(app, ['--archive', '--', NODE, app.write('app.cjs', source)]).ended;
    const file = join(app.folder, app.write('page.html', 'from before'));
    expect(await report(app, '--html', file, '--with-content')).toMatchObject({ code: 0 });
    const page = await browse(file);
    await page.fill('.search input', '<img src');

    expect(await page.locator('.message:visible .text').allTextContents()).toEqual([text]);
    expect(await page.locator('.message mark.pin').allTextContents()).toEqual([expect.stringContaining('no peanuts')]);
    expect(await page.locator('img, main script').count()).toBe(0);
    expect(await page.$eval('html', (root) => root.scrollWidth - root.clientWidth)).toBe(0);
    expect(statSync(file).mode & 0o777).toBe(0o600);
  },
);

test.each([
  [['--with-content'], 'add --html FILE'],
  [['--with-content', '--html', 'page.html'], 'record --archive'],
])('%j says what it lacks', async (args, remedy) => {
  expect(await report(newApp(), ...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(remedy) });
});
