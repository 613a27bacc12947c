import { html } from './markup.js';

export const STYLE = html`
  :root {
    color-scheme: light dark;
    --page: #f5f4f0; --card: #fff; --rule: #e2e0d9; --ink: #1c2127; --quiet: #5b636d;
    --fine: #1d63b8; --trouble: #a84300; --tint: #fdeedd;
  }
  @media (prefers-color-scheme: dark) {
    :root {
      --page: #111418; --card: #1a1f25; --rule: #303741; --ink: #e7eaee; --quiet: #9ca6b2;
      --fine: #72b1ff; --trouble: #ffb066; --tint: #3a2a19;
    }
  }
  * { box-sizing: border-box; margin: 0; padding: 0; min-width: 0; }
  body {
    max-width: 66rem; margin: auto; padding: clamp(.75rem, 3vw, 2rem); overflow-wrap: break-word;
    background: var(--page); color: var(--ink); font: 15px/1.5 system-ui, sans-serif;
    font-variant-numeric: tabular-nums;
  }
  h1 { font-size: clamp(1.35rem, 4vw, 1.9rem); line-height: 1.25; letter-spacing: -.02em; margin: .15rem 0 .3rem; }
  h2 { font-size: 1.1rem; margin-bottom: .5rem; }
  h3, figcaption { font-size: .93rem; font-weight: 600; }
  a { color: var(--fine); }
  ul { list-style: none; }
  code { font: .92em ui-monospace, monospace; }
  section, footer, main > .card { margin-top: 1.5rem; }
  p + p { margin-top: .3rem; }
  .brand { color: var(--fine); font-size: .78rem; font-weight: 700; letter-spacing: .09em; text-transform: uppercase; }
  .quiet, small { color: var(--quiet); font-size: .85rem; font-weight: 400; }
  small { display: block; margin-top: .15rem; line-height: 1.35; font-size: .78rem; }
  .card { padding: .9rem clamp(.75rem, 2vw, 1.25rem); background: var(--card); border: 1px solid var(--rule); border-radius: 10px; }
  .card + .card, .card + p { margin-top: .5rem; }
  .card > * + *, .conversation > div > * + * { margin-top: 1rem; }
  .tag {
    display: inline-block; max-width: 100%; padding: 0 .45rem; border-radius: 5px; background: var(--tint); color: var(--trouble);
    font-size: .78rem; font-weight: 600;
  }

  .notice { margin-top: .75rem; padding: .5rem .9rem; border-radius: 8px; background: var(--tint); color: var(--trouble); font-weight: 600; }
  .id { display: inline-block; max-width: 100%; margin-right: .6rem; color: var(--quiet); font-size: .78rem; }
  .id code { user-select: all; }

  .findings { border-left: 4px solid var(--trouble); font-size: .93rem; }
  .finding { display: grid; grid-template-columns: 13rem 1fr; gap: .3rem 1rem; }
  .finding + .finding { margin-top: .75rem; padding-top: .75rem; border-top: 1px solid var(--rule); }
  .finding h3::first-letter { text-transform: uppercase; }
  .places { margin-top: .3rem; font-size: .85rem; }
  .places a { margin-right: .4rem; }

  .pair { display: grid; grid-template-columns: 1fr 1fr; gap: 1rem 2.5rem; }
  .pair h3 { margin-bottom: .3rem; }
  .pair p { font-size: .85rem; }
  .bars { display: grid; grid-template-columns: fit-content(45%) 1fr auto; gap: .1rem .6rem; align-items: center; margin: .3rem 0; font-size: .85rem; }
  .bars dd { min-width: 2rem; text-align: right; }
  .bars svg { display: block; width: 100%; height: 10px; }
  rect { fill: currentColor; }

  summary { cursor: pointer; }
  summary::marker { color: var(--quiet); }
  summary > b, summary > .quiet { margin-right: .4rem; }
  .conversation:not([open]) { padding-block: .5rem; }
  .list { padding-top: .6rem; border-top: 1px solid var(--rule); font-size: .85rem; }
  table { width: 100%; border-collapse: collapse; table-layout: fixed; margin: .4rem 0; }
  th, td { padding: .45rem .75rem .45rem 0; text-align: left; vertical-align: top; }
  thead th { color: var(--quiet); font-weight: 400; }
  thead th:first-child { width: 3.8rem; }
  thead th:nth-child(2) { width: 10.5rem; }
  thead th:nth-child(5) { width: 8.5rem; }
  tbody { border-top: 1px solid var(--rule); }
  .numbers { overflow-x: auto; font-size: .85rem; }
  .numbers table { display: table; table-layout: auto; white-space: nowrap; }
  .numbers thead { display: table-header-group; }
  .numbers tbody { display: table-row-group; }
  .numbers tr { display: table-row; }
  .numbers :is(th, td, td:empty) { display: table-cell; width: auto; padding: .15rem 0 .15rem .75rem; font-weight: 400; text-align: right; }
  .numbers tr > :first-child:is(th) { padding-left: 0; text-align: left; white-space: normal; }
  .notes { padding: 0 0 .45rem; }
  :target { scroll-margin-top: 4rem; }
  tbody:target, p:target { outline: 2px solid var(--trouble); outline-offset: 2px; }

  body > .notice { margin: 0 0 1rem; }
  .quiet > code { display: inline-block; max-width: 100%; }
  .hint { margin-top: .3rem; }
  .notes a { margin-right: .6rem; }
  .search { position: sticky; top: 0; z-index: 1; display: flex; flex-wrap: wrap; align-items: center; gap: .3rem 1rem; padding: .5rem 0; background: var(--page); }
  .search input { flex: 0 1 20rem; padding: .4rem .7rem; border: 1px solid var(--quiet); border-radius: 8px; background: var(--card); color: inherit; font: inherit; }
  .search output { flex: 1 0 auto; }
  .comparison .pair { column-gap: 1.5rem; }
  .message + .message { margin-top: .5rem; }
  .text { padding: .35rem .6rem; border-radius: 6px; background: var(--page); font-size: .88rem; white-space: pre-wrap; }
  .text { max-height: 32rem; overflow-y: auto; }
  .lost { border-left: 4px solid var(--trouble); }
  .said { font-size: .9rem; }
  .said li { padding: .2rem 0; }
  .said .tag { min-width: 4.2rem; text-align: center; }
  .tag.kept { background: var(--page); color: var(--fine); }
  .removed { font-size: .88rem; }
  .removed > ul { margin-top: .5rem; }
  .summary-text { border-left: 3px solid #9467bd; }
  .found:empty { display: none; }
  mark { padding: 0 .15em; border-radius: 3px; background: var(--tint); color: var(--trouble); font-weight: 600; text-decoration: underline dotted; }
  mark.pin { text-decoration: underline double; }
  ::highlight(found) { background: #ffe066; color: #1c2127; }

  .defs { position: absolute; width: 0; height: 0; }
  .fine { color: var(--fine); }
  .trouble { color: var(--trouble); }
  .rest { color: #b4b8bf; } .summary { color: #9467bd; } .user_message { color: #2f7ed8; } .assistant_message { color: #8ec3ee; }
  .tool_call { color: #1b7f5c; } .tool_result { color: #6cc59b; } .reasoning { color: #d9a521; } .other { color: #d583a8; }
  .rest { opacity: .6; }
  .cut { stroke: currentColor; stroke-width: 2; stroke-dasharray: 4 3; }
  .window { stroke: currentColor; stroke-width: 3; }
  marker { fill: currentColor; }
  .frame { padding: 1.6rem .25rem 2rem 2.75rem; }
  .frame > svg { display: block; width: 100%; height: 170px; }
  .frame svg { overflow: visible; }
  text { fill: var(--quiet); font-size: 12px; }
  .label, .sizes { paint-order: stroke; stroke: var(--card); stroke-width: 4px; font-weight: 700; }
  .label { fill: currentColor; text-anchor: middle; }
  .sizes { fill: var(--ink); }
  .grid { stroke: var(--rule); }
  .growth, .calls, .dots { fill: none; stroke: var(--quiet); stroke-width: 1.25; vector-effect: non-scaling-stroke; }
  .growth { stroke-dasharray: 2 4; }
  .dots { stroke-width: 6; stroke-linecap: round; }
  .drop { stroke: currentColor; stroke-width: 2.5; }
  .sparse .drop.fine { marker-end: url(#fine); }
  .sparse .drop.trouble { marker-end: url(#trouble); }
  .dense .drop { stroke-width: 1.25; }
  .dense .band { opacity: .45; }
  .dense .dots { stroke: var(--ink); stroke-width: 2; }
  .dense .calls { display: none; }
  .unsized { fill: currentColor; }
  .unapplied { fill: var(--card); stroke: currentColor; stroke-width: 1.5; }
  .legend { display: flex; flex-wrap: wrap; gap: 0 1.25rem; color: var(--quiet); font-size: .78rem; }
  .legend b:not([class]) { color: var(--ink); }

  @media (max-width: 58rem) {
    thead, td:empty { display: none; }
    table, tbody, tr, th, td { display: block; }
    tbody { padding: .4rem 0; }
    th, td { padding: .1rem 0; }
    td[data-name] { position: relative; min-height: 1.5em; padding-left: 7rem; }
    td[data-name]::before { content: attr(data-name); position: absolute; left: 0; color: var(--quiet); }
  }
  @media (max-width: 44rem) {
    .finding, .pair { grid-template-columns: 1fr; }
    text { font-size: 11px; }
    .time[text-anchor=start] + .time[text-anchor=middle], .sizes { display: none; }
  }
`;
