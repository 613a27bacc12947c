// What a tool result says, apart from how the tool has wrapped it.

const MAX_LENGTH = 1 << 20;
const MAX_STATUS_LENGTH = 300;
/** Runners end with their totals. */
const TOTALS_LENGTH = 400;

const LINE_NUMBER = /\n {0,8}\d{1,7}(?:[→\t]| ?\||:(?!\d\d))/g;
/** Shell tools put such lines as "Wall time: 0.2 seconds" before "Output:". */
const SHELL_HEADER = /^(?:.{1,80}\n){1,6}Output:\n/;
/** A line that a tool puts around a range: a note in brackets, a tag, a path, or "lines 1-200 of 950". */
const FRAME =
  /^(?:[[(<].*[\])>]|```\w*|(?:file|path): .*|[\w.-]*\/\S+|.*(?:\blines? \d|\d (?:more )?lines\b|`cat -n`).*|)$/i;
const [MAX_FRAME_LENGTH, MAX_FRAME_LINES] = [300, 4];
/** Claude Code appends these to what a tool gave. */
const REMINDER = '<system-reminder>';

const ACKNOWLEDGEMENT = /\b(?:successfully|(?:has|have) been \w+ed|no (?:\w+ )?(?:output|matches|found))\b/i;
const WAITING = /\b(?:pending|queued|running|in[ _]progress)\b/i;
/** Jest, Vitest, pytest, Mocha and Cargo; ExUnit and RSpec; unittest; Node; Go. */
const TOTALS =
  /\b\d+ (?:tests? )?(?:passed|failed|passing|failing)\b|\b\d+ (?:tests?|examples?), \d+ failures?\b|^Ran \d+ tests? in |^[#ℹ] pass \d|^(?:ok|FAIL) *\t/m;

function longestStringIn(value: unknown, depth: number): string {
  if (typeof value === 'string') return value;
  if (typeof value !== 'object' || value === null || depth === 0) return '';
  return Object.values(value)
    .map((member) => longestStringIn(member, depth - 1))
    .reduce((longest, text) => (text.length > longest.length ? text : longest), '');
}

/** The text inside JSON that is little more than an envelope for it. */
function unwrapped(text: string): string {
  // Such a text takes in all of the middle half, so no string may end there.
  if (!/^\s*["[{]/.test(text) || /"(?<=[^\\]")/.test(text.slice(text.length / 4 + 1, 0.75 * text.length - 1)))
    return text;
  try {
    const inner = longestStringIn(JSON.parse(text), 4);
    return JSON.stringify(inner).length > 0.75 * text.length ? unwrapped(inner) : text;
  } catch {
    return text;
  }
}

const isFrame = (line: string): boolean => line.length <= MAX_FRAME_LENGTH && FRAME.test(line.trimEnd());

function unframed(text: string): string {
  const head = text.split('\n', 2 * MAX_FRAME_LINES + 1);
  if (head.length <= 2 * MAX_FRAME_LINES) return text;
  let [start, end] = [0, text.length];
  for (const line of head.slice(0, MAX_FRAME_LINES)) {
    if (!isFrame(line)) break;
    start += line.length + 1;
  }
  for (let count = 0; count < MAX_FRAME_LINES; count++) {
    const lineBreak = text.lastIndexOf('\n', end - 1);
    if (!isFrame(text.slice(lineBreak + 1, end))) break;
    end = lineBreak;
  }
  return text.slice(start, end);
}

export function bodyOf(text: string): string {
  const inner = unwrapped(text.slice(0, MAX_LENGTH)).trimEnd();
  const end = inner.endsWith('</system-reminder>') ? inner.lastIndexOf(REMINDER) : -1;
  const output = (end === -1 ? inner : inner.slice(0, end)).replace(SHELL_HEADER, '');
  return unframed(`\n${output}`.replace(LINE_NUMBER, '\n').slice(1));
}

/** A few words on whether something was done. */
export const isStatus = (body: string): boolean =>
  body.length <= MAX_STATUS_LENGTH && (ACKNOWLEDGEMENT.test(body) || WAITING.test(body));

/** A test run is news even if it prints just what the last one did. */
export const isRunReport = (body: string): boolean => TOTALS.test(body.slice(-TOTALS_LENGTH));
