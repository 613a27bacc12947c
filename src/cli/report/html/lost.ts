// The page's lead: what the user said that the agent no longer has.

import { agentOf, howToKeep } from '../../agents.js';
import { describeRest, isFolded } from '../../lost/words.js';
import type { Contents } from '../content.js';
import { describeLostStatements, describeWayToLost, formatNumber } from '../format.js';
import type { Conversation, Report } from '../model.js';
import { rowsOf } from '../rows.js';
import { contentAnchorOf, titleOf } from './content.js';
import { withCode } from './findings.js';
import { type Content, html } from './markup.js';

const MAX_CONVERSATIONS = 3;
const MAX_QUOTED = 5;

function quotes(conversation: Conversation, index: number, contents: Contents, isNamed: boolean): Content {
  const places = new Map(
    rowsOf(conversation.compactions).flatMap((row) =>
      row.compactions.map((each, at) => [
        each.id,
        { row, number: row.number + at, isOnPage: contents.entries.has(each) },
      ]),
    ),
  );
  const followed = new Set(conversation.compactions.flatMap((each) => contents.followed.get(each) ?? []));
  const lost = [...followed].flatMap((each) => each.lost).filter(({ compactionId }) => places.has(compactionId));
  const quoted = lost.filter((each) => !isFolded(each)).slice(0, MAX_QUOTED);
  const items = quoted.map(({ text, compactionId }) => {
    const { row, number = 0, isOnPage } = places.get(compactionId) ?? {};
    const where = `compaction ${formatNumber(number)}`;
    return html`<li><q dir="auto">${text}</q> <span class="quiet">lost in ${row && isOnPage ? html`<a href="#${contentAnchorOf(index, row)}">${where}</a>` : where}</span></li>`;
  });
  const rest = describeRest(lost.filter((each) => !quoted.includes(each)));
  return (
    quoted.length > 0 &&
    html`<div>${isNamed && html`<h3>${titleOf(conversation, contents) || conversation.label}</h3>`}
      <ul class="said">${items}</ul>${rest && html`<p class="quiet">And ${rest}.</p>`}</div>`
  );
}

export function lostCard(report: Report, contents: Contents | undefined): Content {
  const { overall, conversations } = report;
  const words = describeLostStatements(overall);
  const losing = conversations
    .map((conversation, index) => ({ conversation, index, ...conversation.totals.statements }))
    .filter(({ lost }) => lost)
    .sort((one, other) => (other.rules ?? 0) - (one.rules ?? 0))
    .slice(0, MAX_CONVERSATIONS);
  const agents = new Set(
    losing.map(({ conversation }) => agentOf(conversation.compactions.find((each) => each.codingAgent)?.codingAgent)),
  );
  const remedy = [...[...agents].map((agent) => howToKeep('what must last', agent)), describeWayToLost(report)];
  return (
    words &&
    html`<div class="card lost"><p><b>${words}</b></p>
      ${contents && losing.map(({ conversation, index }) => quotes(conversation, index, contents, conversations.length > 1))}
      ${losing.length > 0 && html`<p><b>Remedy:</b> ${withCode(remedy.join(' '))}</p>`}</div>`
  );
}
