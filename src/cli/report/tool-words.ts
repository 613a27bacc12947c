// The tools whose results fill the context, in the words that the terminal and the page share.

import { formatCount, formatMoney, formatNumber, formatTime } from './format.js';
import type { ToolResults } from './model.js';

const MAX_NAME = 26;

export const describeToolResults = ({ tokens, tools }: ToolResults): string =>
  `Tool results brought in ~${formatCount(tokens, 'token')}.${
    tools.some(({ clearingSaves }) => clearingSaves !== undefined)
      ? ' Clearing one after the model has read it saves what the later calls paid for it, less the cost of filling the prompt cache again, which `tune` counts.'
      : ''
  }`;

const nameOf = (tool: string): string =>
  tool.length > MAX_NAME ? `${tool.slice(0, MAX_NAME - 1)}…` : tool || '(unknown)';

/** Two, each with its headings first. */
export function toolResultTables({ tokens: all, tools, largest }: ToolResults): string[][][] {
  const saving = (cost: number | undefined): string => (cost === undefined ? 'no price' : formatMoney(cost));
  return [
    [
      ['Tool', 'Results', 'Tokens', 'Share', 'Clearing saves'],
      ...tools.map(({ tool, results, tokens, clearingSaves }) => [
        nameOf(tool),
        formatNumber(results),
        formatNumber(tokens),
        `${Math.round((100 * tokens) / all)}%`,
        saving(clearingSaves),
      ]),
    ],
    [
      ['Largest results', 'When', 'Tokens', 'Clearing saves'],
      ...largest.map(({ tool, time, tokens, clearingSaves }) => [
        nameOf(tool),
        formatTime(time),
        formatNumber(tokens),
        saving(clearingSaves),
      ]),
    ],
  ];
}
