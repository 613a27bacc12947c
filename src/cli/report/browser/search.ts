// The page's search box. It only hides and highlights: nothing that is typed or found ever becomes markup.

import { type Match, matcherOf } from '../../../engine/match/match.js';
import { Reading } from '../../../engine/match/reading.js';
import type { ContextItem } from '../../../model/archive.js';

const MAX_HIGHLIGHTS = 500;
/** In pixels, above a highlight in a text that scrolls. */
const MARGIN = 60;

const input = document.querySelector<HTMLInputElement>('.search input');
const output = document.querySelector('.search output');

const textsIn = (card: Element, selector: string): { element: HTMLElement; reading: Reading }[] =>
  [...card.querySelectorAll<HTMLElement>(selector)].map((element) => ({
    element,
    reading: new Reading({ type: element.dataset.type as ContextItem['type'], text: element.textContent ?? '' }),
  }));

const comparisons = [...document.querySelectorAll<HTMLDetailsElement>('.comparison')].map((card) => ({
  card,
  messages: textsIn(card, '.message .text'),
  summaries: textsIn(card, '.summary-text'),
}));
const wasOpen = new Map(
  [...document.querySelectorAll<HTMLDetailsElement>('#content details')].map((each) => [each, each.open]),
);

const counted = (count: number, what: string): string => `${count} ${what}${count === 1 ? '' : 's'}`;

function reveal(element: Element): void {
  for (let at = element.closest('details'); at; at = at.parentElement?.closest('details') ?? null) at.open = true;
}

/** Marks cut a text into several nodes. */
function rangeOf(element: Element, passage: string): Range | undefined {
  const start = element.textContent?.indexOf(passage) ?? -1;
  const end = start + passage.length;
  const range = new Range();
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  for (let at = 0; start >= 0 && walker.nextNode(); at += (walker.currentNode as Text).length) {
    const node = walker.currentNode as Text;
    if (at <= start) range.setStart(node, Math.min(node.length, start - at));
    if (at + node.length < end) continue;
    range.setEnd(node, end - at);
    return range;
  }
  return undefined;
}

function highlight(found: readonly [HTMLElement, Match][]): void {
  const ranges = found.slice(0, MAX_HIGHLIGHTS).flatMap(([element, match]) => {
    const range = rangeOf(element, match.passage());
    return range ? [{ element, range }] : [];
  });
  const offsets = ranges.map(
    ({ element, range }) => range.getBoundingClientRect().top - element.getBoundingClientRect().top,
  );
  for (const [index, { element }] of ranges.entries()) element.scrollTop += (offsets[index] ?? 0) - MARGIN;
  CSS.highlights?.set('found', new Highlight(...ranges.map(({ range }) => range)));
}

function search(query: string): void {
  const match = query.trim() === '' ? undefined : matcherOf(query);
  const found: [HTMLElement, Match][] = [];
  const holds = ({ element, reading }: { element: HTMLElement; reading: Reading }): boolean => {
    const result = match?.(reading);
    if (result) found.push([element, result]);
    return result !== undefined;
  };
  for (const [details, open] of wasOpen) details.open = open;
  for (const { card, messages, summaries } of comparisons) {
    const [kept, removed] = [summaries.filter(holds), new Set(messages.filter(holds))];
    for (const message of messages)
      message.element.closest('li')?.toggleAttribute('hidden', !!match && !removed.has(message));
    card.hidden = !!match && removed.size + kept.length === 0;
    const where = [
      removed.size > 0 && `in ${counted(removed.size, 'removed item')}`,
      match && summaries.length > 0 && (kept.length > 0 ? 'in the summary' : 'not in the summary'),
    ];
    const tag = card.querySelector('.found');
    if (tag) tag.textContent = where.filter(Boolean).join(', ');
    tag?.classList.toggle('kept', kept.length > 0);
  }
  for (const [element] of found) reveal(element);
  const total = comparisons.filter(({ card }) => !card.hidden).length;
  output?.replaceChildren(!match ? '' : total > 0 ? `Found in ${counted(total, 'compaction')}` : 'Not found');
  highlight(found);
}

input?.addEventListener('input', () => search(input.value));

// Before the browser follows a link, its target must be shown again.
document.addEventListener('click', ({ target }) => {
  const link = target instanceof Element ? target.closest<HTMLAnchorElement>('a[href^="#"]') : null;
  const destination = link && document.getElementById(link.hash.slice(1));
  if (input && destination?.closest('[hidden]')) {
    input.value = '';
    search('');
  }
  if (destination) reveal(destination);
});
