// "It forgot my allergy": a plain loop that summarises, and knows nothing of us.
import { type App, type Message, user } from '../inference/app.js';

export const ALLERGY = "I'm allergic to peanuts.";
export const FORGETFUL = ['The user is planning dinners for the week.', 'The user has chosen noodles for Friday.'];
export const CAREFUL = [
  'The user has a peanut allergy, and plans dinners.',
  `They said: ${ALLERGY} Noodles are on Friday.`,
];

export interface Dinner {
  summaries: string[];
  /** What the summariser is shown of the messages that it replaces. */
  show?: (replaced: Message[]) => Message[];
  /** By turn. */
  says?: Record<number, string>;
  system?: string;
}

/** Eight turns, with a summary before the fourth and the seventh. */
export async function planDinners({ send }: App, { summaries, show = (all) => all, says, system }: Dinner) {
  const questions = { 0: `${ALLERGY} My order is ORD-48213.`, ...says };
  let history: Message[] = [];
  for (let turn = 0; turn < 8; turn++) {
    if (turn === 3 || turn === 6) {
      const answer = summaries[turn / 3 - 1];
      await send([...show(history.slice(0, -2)), user('Summarise the conversation so far.')], { answer });
      history = [user(`Summary: ${answer}`), ...history.slice(-2)];
    }
    history.push(user(questions[turn] ?? `What shall I cook on day ${turn}?`));
    history.push((await send(history, { system })).reply);
  }
}
