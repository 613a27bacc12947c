// The words that agents put around a summary. The model is sent them, but the summariser did not write them.

const CLAUDE_HEADING =
  /^This session is being continued from a previous conversation[^\n]*\s*(?:<system-reminder>.*?<\/system-reminder>\s*)*(?:Summary:\s*)?/s;
const CLAUDE_CLOSING =
  /^(?:If you need specific details from before compaction|(?:Please c|C)ontinue the conversation from where|The messages after this summary are|Recent messages are preserved verbatim)/m;
/** Further up, such a line is the summariser quoting an earlier summary. */
const MAX_CLOSING_LENGTH = 1500;

export function withoutClaudeWrapper(text: string): string {
  const body = text.replace(CLAUDE_HEADING, '');
  const from = body.lastIndexOf('\n', body.length - MAX_CLOSING_LENGTH) + 1;
  const closing = body.slice(from).search(CLAUDE_CLOSING);
  return (closing < 0 ? body : body.slice(0, from + closing)).trim();
}

/** Between the summary of the history and that of a turn which was cut in two. */
const PI_SEPARATOR = '\n\n---\n\n**Turn Context (split turn):**\n\n';
const PI_NO_HISTORY = 'No prior history.';

export function withoutPiWrapper(text: string): string {
  let body = text;
  for (const list of ['modified-files', 'read-files']) {
    const at = body.endsWith(`</${list}>`) ? body.lastIndexOf(`\n\n<${list}>`) : -1;
    if (at >= 0) body = body.slice(0, at);
  }
  return body
    .split(PI_SEPARATOR)
    .filter((half) => half.trim() !== '' && half !== PI_NO_HISTORY)
    .join(PI_SEPARATOR)
    .trim();
}
