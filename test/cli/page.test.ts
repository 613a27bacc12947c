import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Browser, BrowserContextOptions } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { CHROMIUM_PATH, launchChromium } from '../../scripts/chromium.js';
import { renderPage } from '../../src/cli/report/html/page.js';
import type { Report } from '../../src/cli/report/model.js';
import { bareAt, compactionAt, conversationOf, reportOf, START, sizedReport } from './page-reports.js';

describe.skipIf(!CHROMIUM_PATH)('the page in Chromium', () => {
  let browser: Browser;
  let folder: string;
  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), 'page-'));
    browser = await launchChromium();
  });
  afterAll(async () => {
    await browser?.close();
    rmSync(folder, { recursive: true });
  });

  /** On a phone. Every test also checks that the page asked for nothing and logged nothing. */
  async function open(report: Report, options: BrowserContextOptions = {}) {
    const file = join(folder, 'report.html');
    writeFileSync(file, renderPage(report));
    const url = pathToFileURL(file).href;
    const page = await browser.newPage({ viewport: { width: 360, height: 740 }, offline: true, ...options });
    const noise: string[] = [];
    page.on('request', (request) => request.url() !== url && noise.push(request.url()));
    page.on('console', (message) => noise.push(message.text()));
    page.on('pageerror', (error) => noise.push(error.message));
    onTestFinished(async () => {
      await page.close();
      expect(noise).toEqual([]);
    });
    await page.goto(url);
    await page.$$eval('details[open] details, .others', (lists) => lists.map((list) => list.setAttribute('open', '')));
    return {
      page,
      count: (selector: string) => page.locator(selector).count(),
      texts: (selector: string) => page.locator(selector).allTextContents(),
      overflow: () => page.$eval('html', (root) => root.scrollWidth - root.clientWidth),
    };
  }

  test.each([
    [0, 0],
    [1, 1],
    [1, 5_000],
    [1_000, 5],
  ])('%i conversations of %i compactions fit a phone, with a drop for each', async (conversations, each) => {
    const { count, overflow } = await open(sizedReport(conversations, each));

    expect(await count('.conversation figure:first-of-type .drop')).toBe(Math.min(conversations, 50) * each);
    expect(await count('.conversation, .others li')).toBe(conversations);
    expect(await count('#overall .drop')).toBe(conversations > 1 ? conversations * each : 0);
    expect(await count('.conversation[open]')).toBe(Math.min(conversations, 3));
    expect(await overflow()).toBe(0);
  });

  test('an empty report says what to try', async () => {
    expect(await (await open(reportOf([]))).texts('main')).toEqual([expect.stringContaining('record -- node')]);
  });

  test('a drop runs between its sizes on the axis, at its time', async () => {
    const sizes = { tokensBefore: 80_000, tokensAfter: 20_000 };
    const { page } = await open(reportOf([conversationOf([0, 1, 4].map((minute) => compactionAt(minute, sizes)))]));
    const ends = (selector: string) =>
      page.$$eval(selector, (lines) => lines.map((line) => ['x1', 'y1', 'y2'].map((end) => line[end].baseVal.value)));
    const heightOf = (label: string) =>
      page.locator('text', { hasText: label }).evaluate((text) => text.y.baseVal[0].value);
    const [first, second, third] = await ends('.drop');

    expect(first.slice(1)).toEqual([await heightOf('80K'), await heightOf('20K')]);
    expect((second[0] - first[0]) / (third[0] - first[0])).toBeCloseTo(1 / 4);
  });

  test('findings come first with their remedies, and are marked by more than colour', async () => {
    const { texts } = await open(sizedReport(1, 4));

    expect(await texts('main > section:first-of-type .finding')).toEqual([
      expect.stringMatching(/empty_summary.*Remedy: Raise max_tokens\./s),
    ]);
    expect(await texts('.label')).toEqual(['4!', '1', '2', '3']);
  });

  test('a long table keeps the compactions in trouble, and says what it leaves out', async () => {
    const { texts } = await open(sizedReport(2, 100));

    expect(await texts('#c1 tbody th')).toEqual(['4!', ...Array.from({ length: 50 }, (_, index) => `${51 + index}`)]);
    expect(await texts('#c1 table + p')).toEqual([expect.stringContaining('51 of 100')]);
  });

  test('a link opens the closed card that has its row', async () => {
    const warned = (index: number) => conversationOf([compactionAt(index, { warnings: ['empty_summary'] })]);
    const { page } = await open(reportOf(Array.from({ length: 60 }, (_, index) => warned(index))));
    await page.click('.places summary');
    await page.locator('.places a').last().click();

    expect(await page.locator('#c60-1').isVisible()).toBe(true);
  });

  test.each([768, 1280])('no word is broken at %i px', async (width) => {
    const odd = {
      warnings: ['unsummarized_content'],
      misses: [{ type: 'repeated_tool_call', tool: 'get_fare_rules', count: 1 }],
    };
    const { page, overflow } = await open(reportOf([conversationOf([compactionAt(0, odd)])]), {
      viewport: { width, height: 800 },
    });
    const broken = await page.evaluate(() => {
      const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
      const words = [];
      for (let node = walker.nextNode(); node; node = walker.nextNode()) {
        for (const { 0: word, index } of node.data.matchAll(/\w+/g)) {
          const range = new Range();
          range.setStart(node, index);
          range.setEnd(node, index + word.length);
          if (new Set([...range.getClientRects()].map(({ top }) => top)).size > 1) words.push(word);
        }
      }
      return words;
    });

    expect(broken).toEqual([]);
    expect(await overflow()).toBe(0);
  });

  test("each call is a bar as high as the provider's count, split by item type", async () => {
    // The provider counts 300 tokens, and a quarter more than we do for the items.
    const series = [
      { time: START - 1, tokens: 500, kind: 'call' as const, byType: { user_message: 40, tool_result: 120 } },
      { time: START + 1, tokens: 1000, kind: 'call' as const, byType: { user_message: 80, tool_result: 480 } },
    ];
    const { page } = await open(reportOf([conversationOf([compactionAt(0)], { series })]));
    const bars = await page.$$eval('.call', (calls) =>
      calls.map((call) =>
        Object.fromEntries(
          [...call.querySelectorAll('rect')].map((rect) => [rect.classList[0], rect.getAttribute('height')]),
        ),
      ),
    );

    expect(bars).toEqual([
      { rest: '30%', user_message: '5%', tool_result: '15%' },
      { rest: '30%', user_message: '10%', tool_result: '60%' },
    ]);
    expect(await page.getAttribute('.cut', 'x1')).toBe('50%');
  });

  test('unknown is blank and draws no drop, and only an estimate is marked as one', async () => {
    const { count, texts } = await open(
      reportOf([
        conversationOf([
          compactionAt(0),
          bareAt(1, { tokensBefore: 900, tokensAfter: 100, tokensSource: 'provider' }),
          bareAt(2, { tokensBefore: 900, tokensSource: 'estimate' }),
          bareAt(3, { time: undefined }),
          bareAt(4, { outcome: 'skipped' }),
        ]),
      ]),
    );

    expect(await texts('[data-name=Size]')).toEqual([
      '~80,000 → ~8,000 tokens',
      '900 → 100 tokens',
      '~900 → ? tokens',
      '',
      '',
    ]);
    expect((await texts('[data-name="Items removed"]')).slice(1)).toEqual(['', '', '', '']);
    expect([await count('.drop'), await count('.unsized'), await count('.unapplied')]).toEqual([2, 1, 1]);
  });

  test.each([
    ['breaks at a drop', compactionAt(0), 'MLML'],
    ['is whole where the compaction has no size', bareAt(0), 'MLLL'],
  ])("the line of the provider's counts %s", async (_, compaction, commands) => {
    const series = [-2, -1, 1, 2].map((step) => ({ time: START + step, tokens: 500, kind: 'call' as const }));
    const { page } = await open(reportOf([conversationOf([compaction], { series })]));

    expect((await page.getAttribute('.calls', 'd'))?.replace(/[^A-Z]/g, '')).toBe(commands);
  });

  test('text from a trace stays text', async () => {
    const text = `"'></title></svg><script>console.log(1)</script><img src=x onerror=console.log(2)>&amp;${'W'.repeat(200)}`;
    const words = ['traceId', 'trigger', 'strategy', 'effect', 'errorType'].map((field) => [field, text]);
    const odd = {
      ...Object.fromEntries(words),
      warnings: [text],
      removed: { [text]: 12 },
      misses: [{ type: text, tool: text, count: 2 }],
    };
    const compactions = [compactionAt(0, odd), compactionAt(1, { ...odd, outcome: 'failed' })];
    const { count, texts, overflow } = await open(
      reportOf([
        conversationOf(compactions, { label: text, agent: text }),
        conversationOf([], { label: `\u202eleft\u001b[2J${'x'.repeat(100_000)}` }),
      ]),
    );

    expect(await count('script, img, [onerror]')).toBe(0);
    expect(await texts('summary > b')).toEqual([text, expect.stringMatching(/^\\u202eleft\\u001b\[2Jx{1,1000}…$/)]);
    expect(await texts('.drop title')).toEqual([expect.stringContaining(text)]);
    expect(await overflow()).toBe(0);
  });

  test("it follows the reader's colour scheme", async () => {
    const brightness = async (colorScheme: 'light' | 'dark') => {
      const { page } = await open(sizedReport(1, 1), { colorScheme });
      return page.$eval('body', (body) => Number(getComputedStyle(body).backgroundColor.match(/\d+/)?.[0]));
    };

    expect(await brightness('light')).toBeGreaterThan(200);
    expect(await brightness('dark')).toBeLessThan(50);
  });
});

test('the policy comes before anything that could load, and allows no source', () => {
  expect(renderPage(reportOf([]))).toMatch(
    /<head>\s*<meta charset="utf-8">\s*<meta http-equiv="Content-Security-Policy" content="default-src &#39;none&#39;;/,
  );
});

test('the page stops growing, and says how much it leaves out', () => {
  const page = renderPage(sizedReport(1_200, 10));

  expect(page).toContain('And 200 more');
  expect(page).toContain('The last 10,000 compactions');
});
