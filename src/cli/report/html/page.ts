import { createHash } from 'node:crypto';
import { PACKAGE_NAME, PACKAGE_VERSION } from '../../../base/version.js';
import { describeRate, formatCount, formatNumber, PAYOFF_CAVEAT } from '../format.js';
import type { Conversation, Report } from '../model.js';
import { conversationCard, conversationList } from './conversation.js';
import { findingsSection } from './findings.js';
import { type Content, html, type Markup } from './markup.js';
import { ARROWHEADS, plot } from './plot.js';
import { STYLE } from './style.js';
import { lossAndPayoff } from './totals.js';

const MAX_OPEN = 3;
/** A thousand cards take a browser seconds to read, even closed. */
const MAX_CARDS = 50;
const MAX_CONVERSATIONS = 1_000;
const MAX_OVERALL_DROPS = 10_000;

/** The page has no script, and may load nothing but its own style sheet and its empty icon. */
const POLICY = [
  "default-src 'none'",
  `style-src 'sha256-${createHash('sha256').update(STYLE.source).digest('base64')}'`,
  'img-src data:',
  "base-uri 'none'",
  "form-action 'none'",
].join('; ');

function header({ input, overall, conversations }: Report): Markup {
  const { itemsRemoved, uncounted } = overall;
  const facts = [
    formatCount(conversations.length, 'conversation'),
    itemsRemoved !== undefined && `${uncounted > 0 ? 'at least ' : ''}${formatCount(itemsRemoved, 'item')} removed`,
    `read ${formatCount(input.spans, 'span')} in ${formatCount(input.files, 'file')}`,
    input.skippedLines > 0 && `${formatCount(input.skippedLines, 'line')} could not be read`,
  ];
  return html`<header>
    <p class="brand">Compaction report</p>
    <h1>${describeRate(overall)}</h1>
    <p class="quiet">${facts.filter(Boolean).join(' · ')}</p>
  </header>`;
}

function overallPlot(conversations: readonly Conversation[]): Content {
  const all = conversations.flatMap(({ compactions }) => compactions);
  if (all.length <= MAX_OVERALL_DROPS) return plot('Every compaction', all);
  const latest = all.sort((a, b) => (a.time ?? 0) - (b.time ?? 0)).slice(-MAX_OVERALL_DROPS);
  return plot(`The last ${formatNumber(MAX_OVERALL_DROPS)} compactions`, latest);
}

/** With one conversation, its own card says all this. */
const overallSection = ({ overall, conversations }: Report): Content =>
  conversations.length > 1 &&
  overall.applied > 0 &&
  html`<section id="overall"><h2>Overall</h2><div class="card">
    ${conversations.length > MAX_OPEN && overallPlot(conversations)}${lossAndPayoff(overall)}
  </div></section>`;

const conversationsSection = (conversations: readonly Conversation[]): Markup =>
  html`<section><h2>Conversations ${conversations.length > 1 && html`<span class="quiet">worst first</span>`}</h2>
    ${conversations.slice(0, MAX_CARDS).map((each, index) => conversationCard(each, index < MAX_OPEN))}
    ${conversations.length > MAX_CARDS && conversationList(conversations.slice(MAX_CARDS, MAX_CONVERSATIONS))}
    ${
      conversations.length > MAX_CONVERSATIONS &&
      html`<p class="quiet">And ${formatNumber(conversations.length - MAX_CONVERSATIONS)} more, which
        <code>--json</code> lists.</p>`
    }
  </section>`;

/** The totals follow a few conversations, but would never be reached after hundreds. */
function sections(report: Report): Content {
  const [each, overall] = [conversationsSection(report.conversations), overallSection(report)];
  return [findingsSection(report.findings), report.conversations.length > MAX_OPEN ? [overall, each] : [each, overall]];
}

const NOTHING = html`<p class="card">The input holds no compaction. Either no context reached its limit, or the
  instrumentation was not on: <code>${PACKAGE_NAME} record -- node app.js</code> says which.</p>`;

/** One page that needs no other file and makes no request. */
export function renderPage(report: Report): string {
  const { findings, conversations } = report;
  const isEmpty = findings.length === 0 && conversations.length === 0;
  return html`<!doctype html>
    <html lang="en">
    <head>
      <meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy" content="${POLICY}">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <title>Compaction report</title>
      <link rel="icon" href="data:,">
      <style>${STYLE}</style>
    </head>
    <body>
      ${ARROWHEADS}${header(report)}
      <main>${isEmpty ? NOTHING : sections(report)}</main>
      <footer class="quiet">
        ${!isEmpty && html`<p>A blank is unknown, not zero. ${report.overall.payoff && PAYOFF_CAVEAT}</p>`}
        <p>${PACKAGE_NAME} ${PACKAGE_VERSION}</p>
      </footer>
    </body>
    </html>
  `.source;
}
