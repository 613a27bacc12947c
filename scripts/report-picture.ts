// Makes docs/report.png from the page that `npm run demo` writes.
import { fileURLToPath } from 'node:url';
import { launchChromium } from './chromium.js';

const PAGE = new URL('../.compaction/demo/report.html', import.meta.url);
const PICTURE = fileURLToPath(new URL('../docs/report.png', import.meta.url));
const WIDTH = 1080;
const MARGIN = 8;

const browser = await launchChromium();
try {
  const page = await browser.newPage({ viewport: { width: WIDTH, height: 4000 }, offline: true });
  await page.goto(PAGE.href);
  await page.click('.list > summary');
  await page.fill('.search input', 'allergy');
  const [plot, content] = await Promise.all(
    ['.conversation', '#content'].map((part) => page.locator(part).boundingBox()),
  );
  if (!plot || !content) throw new Error('The report shows no content.');
  const clip = { x: 0, y: plot.y - MARGIN, width: WIDTH, height: content.y + content.height - plot.y + 2 * MARGIN };
  await page.screenshot({ path: PICTURE, clip });
} finally {
  await browser.close();
}
