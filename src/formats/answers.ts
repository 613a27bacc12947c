// Cline and its forks send all that the user says after the task as the result of a tool, and may send any result as the user's
// text, behind a label.

const LABEL = /^\s*\[(\w+)(?: [^\n]*)?\] Result:/;
/** Any other tool's result may be a file or a page that only poses as an answer. */
const ASKS_USER = /^(?:attempt_completion|ask_followup_question|plan_mode_respon(?:d|se))$/;
const ANSWER = /<(feedback|answer|user_message)>(.*?)(?:<\/\1>|$)/s;

/** The tool whose result begins with this text. The rest of its message belongs to it. */
export const toolLabeledIn = (text: string): string | undefined => LABEL.exec(text)?.[1];

/** What the user wrote, if the tool has asked them. */
export const answerIn = (result: string, toolName = ''): string =>
  (ASKS_USER.test(toolName) && ANSWER.exec(result)?.[2]?.trim()) || '';
