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
  const [lead, content] = await Promise.all(['.lost', '#content'].map((part) => page.locator(part).boundingBox()));
  if (!lead || !content) throw new Error('The report shows no content.');
  const clip = { x: 0, y: lead.y - MARGIN, width: WIDTH, height: content.y + content.height - lead.y + 2 * MARGIN };
  await page.screenshot({ path: PICTURE, clip });
} finally {
  await browser.close();
}
