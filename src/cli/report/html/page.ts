import { createHash } from 'node:crypto';
import { byTime } from '../../../base/lists.js';
import { PACKAGE_NAME, PACKAGE_VERSION } from '../../../base/version.js';
import type { Tunings } from '../../tune/model.js';
import type { Contents } from '../content.js';
import * as format from '../format.js';
import type { Compaction, Conversation, Report } from '../model.js';
import { PAYOFF_CAVEAT } from '../payoff-words.js';
import { compactionsIn } from '../totals.js';
import { CONTENT_NOTICE, contentHint, contentSection } from './content.js';
import { conversationCard, conversationList } from './conversation.js';
import { findingsSection, withCode } from './findings.js';
import { lostCard } from './lost.js';
import { type Content, html, type Markup } from './markup.js';
import { Places } from './places.js';
import { ARROWHEADS, MAX_DROPS, plot } from './plot.js';
import { searchScript } from './search-script.js';
import { STYLE } from './style.js';
import { lossAndPayoff } from './totals.js';
import { toolResultsSection, tuningSection } from './tuning.js';

const { formatCount, formatNumber, sentence } = format;

const MAX_OPEN = 3;
/** A thousand cards take a browser seconds to read, even closed. */
const MAX_CARDS = 50;
const MAX_CONVERSATIONS = 1_000;
const MAX_ROWS = 50;
/** For a page of one conversation. */
const MAX_OWN_ROWS = 1_000;

const hashOf = ({ source }: Markup): string => `'sha256-${createHash('sha256').update(source).digest('base64')}'`;

/** The page may load nothing but its own style sheet and its empty icon, and run no script but the search box's. */
const policyOf = (hasSearch: boolean): string =>
  [
    "default-src 'none'",
    `style-src ${hashOf(STYLE)}`,
    ...(hasSearch ? [`script-src ${hashOf(searchScript())}`] : []),
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
  ].join('; ');

/** It gives no count where the input could not have shown one. */
function titleOf(report: Report): string {
  const { applied, compactedCalls, modelCalls, gap } = report.overall;
  const isIncomplete = report.input.isIncomplete || gap !== undefined;
  if (applied > 0) return `${isIncomplete ? 'at least ' : ''}${formatCount(applied, 'compaction')}`;
  const isKnown = !isIncomplete && !compactedCalls && (modelCalls || !format.describeEmpty(report));
  return isKnown ? 'nothing was compacted' : 'how often it compacted is unknown';
}

function header(report: Report, hasContent: boolean): Markup {
  const { input, overall, conversations } = report;
  const title = sentence(titleOf(report)).slice(0, -1);
  const where =
    overall.applied > 0 && conversations.length > 1 && ` in ${formatCount(conversations.length, 'conversation')}`;
  const count = format.describeCount(overall);
  const facts = format.describeEmpty(report)
    ? []
    : [count === titleOf(report) ? '' : count, format.describeLoss(overall)];
  return html`<header>
    <p class="brand">Compaction report</p>
    <h1>${title}${where}</h1>
    <p>${facts.map((fact) => [sentence(fact), ' '])}</p>
    <p class="quiet">A compaction is where an agent's history is summarised or cut, so that the model no longer sees all of it.</p>
    ${hasContent && html`<p><a href="#content">Read and search what each one kept and dropped</a></p>`}
    ${input.isIncomplete && html`<p class="notice">${format.INCOMPLETE}</p>`}
  </header>`;
}

function overallPlot(all: readonly Compaction[]): Content {
  if (all.length <= MAX_DROPS) return plot('Every compaction', all);
  const latest = all.toSorted(byTime).slice(-MAX_DROPS);
  return plot(`The last ${formatNumber(MAX_DROPS)} compactions`, latest);
}

/** With one conversation, its own card says all this. */
function overallSection(report: Report): Content {
  const { overall, conversations } = report;
  if (conversations.length <= 1 || overall.applied === 0) return false;
  const all = compactionsIn(report);
  return html`<section id="overall"><h2>Overall</h2><div class="card">
    ${conversations.length > MAX_OPEN && overallPlot(all)}${lossAndPayoff(overall, all)}
  </div></section>`;
}

function conversationsSection(
  conversations: readonly Conversation[],
  places: Places,
  contents: Contents | undefined,
): Markup {
  const hasCard = (conversation: Conversation, index: number): boolean =>
    index < MAX_CARDS || places.isLinked(conversation);
  const cards = conversations.map((conversation, index) => {
    const detail = index < MAX_OPEN ? 'open' : index < MAX_CARDS ? 'closed' : 'table';
    const maxRows = conversations.length === 1 ? MAX_OWN_ROWS : detail === 'table' ? 1 : MAX_ROWS;
    return (
      hasCard(conversation, index) &&
      conversationCard(conversation, detail, { conversationIndex: index, places, maxRows, contents })
    );
  });
  const others = conversations.filter((conversation, index) => !hasCard(conversation, index));
  const listed = others.slice(0, Math.max(0, MAX_CONVERSATIONS - (conversations.length - others.length)));
  const unlisted = others.length - listed.length;
  return html`<section><h2>What was forgotten? ${conversations.length > 1 && html`<span class="quiet">worst conversation first</span>`}</h2>
    ${cards}${listed.length > 0 && conversationList(listed, contents)}
    ${unlisted > 0 && html`<p class="quiet">And ${formatNumber(unlisted)} more, which <code>--json</code> lists.</p>`}
  </section>`;
}

/** The totals follow a few conversations, but would never be reached after hundreds. */
function sections(report: Report, contents: Contents | undefined, costs: Content): Content {
  const { conversations } = report;
  const places = new Places(report);
  const each = conversations.length > 0 && conversationsSection(conversations, places, contents);
  const overall = overallSection(report);
  return [
    !contents && report.overall.applied > 0 && contentHint(report),
    findingsSection(report, places, lostCard(report, contents)),
    contents && contentSection(report, contents),
    conversations.length > MAX_OPEN ? [overall, costs, each] : [each, overall, costs],
  ];
}

const nothing = (words: string): Markup =>
  html`<p class="card">${withCode(words)} <code>${PACKAGE_NAME} record -- node app.js</code> says what can be seen of an app.</p>`;

const GLOSSARY = html`<p>The <b>context</b> is what the model is sent. An <b>item</b> is one message in it, which may hold several tool calls or results.
  A <b>miss</b> is a sign that something removed was needed later. An <b>inferred</b> compaction is one that no framework
  announced: a request lacked what the one before it held. A blank is unknown, not zero.</p>`;

/** One page that needs no other file and makes no request. */
export function renderPage(report: Report, contents?: Contents, tunings?: Tunings): string {
  const costs = [tuningSection(tunings), toolResultsSection(report.toolResults)];
  const empty = format.describeEmpty(report);
  return html`<!doctype html>
    <html lang="en">
    <head>
      <meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy" content="${policyOf(!!contents)}">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <title>Compaction report</title>
      <link rel="icon" href="data:,">
      <style>${STYLE}</style>
    </head>
    <body>
      ${ARROWHEADS}${contents && CONTENT_NOTICE}${header(report, !!contents?.entries.size)}
      <main>${empty ? [nothing(empty), costs] : sections(report, contents, costs)}</main>
      <footer class="quiet">
        ${!empty && GLOSSARY}${report.overall.payoff && html`<p>${PAYOFF_CAVEAT}</p>`}
        <p>${sentence(format.describeInput(report.input))} ${PACKAGE_NAME} ${PACKAGE_VERSION}</p>
      </footer>
      ${contents && html`<script>${searchScript()}</script>`}
    </body>
    </html>
  `.source;
}
