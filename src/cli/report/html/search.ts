import { html } from './markup.js';

/**
 * The search box's script. It only hides and highlights: nothing that is typed or found ever becomes markup. A word is
 * cut to its stem, so that "allergy" finds "allergic".
 */
export const SEARCH = html`
  const input = document.querySelector('.search input');
  const output = document.querySelector('.search output');
  const MAX_HIGHLIGHTS = 2000;
  const read = (element) => ({ element, text: element.textContent.toLowerCase() });
  const comparisons = [...document.querySelectorAll('.comparison')].map((card) => ({
    card,
    wasOpen: card.open,
    messages: [...card.querySelectorAll('.message .text')].map(read),
    summaries: [...card.querySelectorAll('.summary-text')].map(read),
  }));
  const stemOf = (word) => word.replace(/^([a-z]{4,}?)(ies|ing|ic|ed|es|s|y)$/, '$1');
  const counted = (count, what) => count + ' ' + what + (count === 1 ? '' : 's');

  function rangesIn(element, stems) {
    const ranges = [];
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    for (let node = walker.nextNode(); node; node = walker.nextNode()) {
      const text = node.data.toLowerCase();
      for (const stem of text.length === node.length ? stems : []) {
        for (let at = text.indexOf(stem); at >= 0 && ranges.length < 100; at = text.indexOf(stem, at + stem.length)) {
          const range = new Range();
          range.setStart(node, at);
          range.setEnd(node, at + stem.length + /^[a-z]*/.exec(text.substr(at + stem.length, 20))[0].length);
          ranges.push(range);
        }
      }
    }
    return ranges;
  }

  function search() {
    const stems = input.value.toLowerCase().split(' ').filter(Boolean).map(stemOf);
    const isSearch = stems.length > 0;
    const matches = ({ text }) => stems.every((stem) => text.includes(stem));
    const ranges = [];
    const inLongTexts = [];
    let total = 0;
    for (const { card, wasOpen, messages, summaries } of comparisons) {
      const [removed, kept] = [messages.filter(matches), summaries.filter(matches)];
      for (const message of messages) message.element.parentElement.hidden = !matches(message);
      card.hidden = isSearch && removed.length + kept.length === 0;
      card.open = isSearch ? !card.hidden : wasOpen;
      total += card.hidden ? 0 : 1;
      const where = [
        removed.length > 0 && 'in ' + counted(removed.length, 'removed item'),
        summaries.length > 0 && (kept.length > 0 ? 'in the summary' : 'not in the summary'),
      ];
      const found = card.querySelector('.found');
      found.textContent = isSearch ? where.filter(Boolean).join(', ') : '';
      found.classList.toggle('kept', kept.length > 0);
      for (const { element } of isSearch ? [...removed, ...kept] : []) {
        const own = ranges.length < MAX_HIGHLIGHTS ? rangesIn(element, stems) : [];
        if (own[0] && element.textContent.length > 500) inLongTexts.push([element, own[0]]);
        ranges.push(...own);
      }
    }
    for (const [element, range] of inLongTexts)
      element.scrollTop += range.getBoundingClientRect().top - element.getBoundingClientRect().top - 60;
    output.textContent = !isSearch ? '' : total > 0 ? 'Found in ' + counted(total, 'compaction') : 'Not found';
    CSS.highlights?.set('found', new Highlight(...ranges));
  }
  input?.addEventListener('input', search);
`;
