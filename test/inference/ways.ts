// The ways in which apps forget. Each is given the history with a new question at its end, and gives what is sent.
import { assistant, type Call, type Message, user } from './app.js';

export interface Helpers {
  /** Calls a summariser, and gives its reply. */
  summarize(list: Message[], call?: Call): Promise<string>;
}

export type Way = (history: Message[], helpers: Helpers) => Message[] | Promise<Message[]>;

const isTool = ({ kind }: Message) => kind.startsWith('tool');
export const lastTurns = (history: Message[], turns: number) =>
  history.slice(history.flatMap(({ kind }, index) => (kind === 'user' ? [index] : [])).at(-turns) ?? 0);
const before = (history: Message[], tail: Message[]) => history.slice(0, history.length - tail.length);
const asText = (list: Message[]) => list.map(({ kind, text }) => `${kind}: ${text}`).join('\n');
const ASK = user('Summarise the conversation so far.');

const whenLong =
  (way: Way): Way =>
  (history, helpers) =>
    history.length > 9 ? way(history, helpers) : history;

export const DROPPING: Record<string, Way> = {
  'keeps the last turns': (history) => lastTurns(history, 3),
  'trims in steps': whenLong((history) => lastTurns(history, 2)),
  'cuts from the middle': whenLong((history) => [history[0], ...lastTurns(history, 2)]),
  'clears old tool results': (history) =>
    history.map((each, index) =>
      each.kind === 'tool_result' && index < history.length - 4 ? { ...each, text: '[cleared]' } : each,
    ),
  'drops tool calls between turns': (history) => history.filter((each) => !isTool(each)),
};

export const SUMMARIZING: Record<string, Way> = {
  'summarises the older messages, and keeps a few': whenLong(async (history, { summarize }) => {
    const tail = lastTurns(history, 2);
    return [user(`Earlier: ${await summarize([...before(history, tail), ASK])}`), ...tail];
  }),
  'shows the summariser everything, and keeps a few': whenLong(async (history, { summarize }) => [
    user(await summarize([...history.slice(0, -1), ASK], { model: 'main', system: undefined })),
    assistant('Understood.'),
    ...lastTurns(history, 2),
  ]),
  'shows the summariser a transcript, and keeps a few': whenLong(async (history, { summarize }) => {
    const tail = lastTurns(history, 2);
    const text = await summarize([user(`Write notes on this:\n${asText(before(history, tail))}`)]);
    return [user(`<notes>${text}</notes>`), ...tail];
  }),
  'resets to a summary': whenLong(async (history, { summarize }) => [
    user(await summarize([...history.slice(0, -1), ASK])),
    history.at(-1),
  ]),
  'resets to a summary of a transcript': whenLong(async (history, { summarize }) => [
    user(`Summary: ${await summarize([user(`Summarise:\n${JSON.stringify(history.slice(0, -1))}`)])}`),
    history.at(-1),
  ]),
};
