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
  const places = new Map<string | undefined, Content>();
  for (const row of rowsOf(conversation.compactions)) {
    for (const [at, each] of row.compactions.entries()) {
      const where = `compaction ${formatNumber(row.number + at)}`;
      places.set(
        each.id,
        contents.entries.has(each) ? html`<a href="#${contentAnchorOf(index, row)}">${where}</a>` : where,
      );
    }
  }
  const followed = new Set(conversation.compactions.flatMap((each) => contents.followed.get(each) ?? []));
  const lost = [...followed].flatMap((each) => each.lost).filter(({ compactionId }) => places.has(compactionId));
  const quoted = lost.filter((each) => !isFolded(each)).slice(0, MAX_QUOTED);
  const items = quoted.map(
    ({ text, compactionId }) =>
      html`<li><q dir="auto">${text}</q> <span class="quiet">lost in ${places.get(compactionId)}</span></li>`,
  );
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
