import type { Received } from '../support/model-server.js';
import { type App, type Call, lookUp, lossBetween, type Message, resultOf, user } from './app.js';
import type { Way } from './ways.js';

/** One user's conversation, with what each of its requests lost as the model's side shows it. */
export function converse(app: App, way: Way, options: Call & { name?: string } = {}) {
  const { name = 'trip' } = options;
  const self = {
    history: [] as Message[],
    losses: [] as object[],
    turns: 0,
    async turn(
      question = `Question ${self.turns} on the ${name}?`,
      { usesTool = self.turns % 2 === 1, answer = `Turn ${self.turns} of the ${name} has this answer.` } = {},
    ) {
      self.turns++;
      let summary: { text: string; received: Received } | undefined;
      const summarize = async (list: Message[], call: Call = {}) => {
        const text = `The user is planning the ${name}, and had come to turn ${self.turns}.`;
        const own = { model: 'small', system: 'You write notes for a colleague.', ...call };
        const { received } = await app.send(list, {
          ...options,
          ...own,
          ...('system' in call && { system: options.system }),
          answer: text,
        });
        summary = { text, received };
        return text;
      };
      self.history = await way([...self.history, user(question)], { summarize });
      await ask(usesTool ? lookUp(`${name} ${self.turns}`) : answer, summary);
      if (!usesTool) return;
      self.history.push(resultOf(self.history.at(-1)));
      await ask(answer);
    },
    /** Goes on with nothing cut, which shows a cut that still waits to have been no side call. */
    finish: () => app.send([...self.history, user(`That is all on the ${name}.`)], options),
  };

  let last: Awaited<ReturnType<App['send']>> | undefined;
  async function ask(answer: Call['answer'], summary?: { text: string; received: Received }) {
    const next = await app.send(self.history, { ...options, ...(answer && { answer }) });
    const loss = last && lossBetween(last, next.received);
    if (loss) {
      // To the model, an earlier summary is one more message of the user's.
      const { user_message, ...removed } = loss.removed;
      const { model, usage } = summary?.received ?? {};
      const summarized = summary && { strategy: 'summarize', summarizerModel: model, part: { content: summary.text } };
      const cost = summary &&
        !options.stream && { summarizerInputTokens: usage.inputTokens, summarizerOutputTokens: usage.outputTokens };
      self.losses.push({ ...loss, removed, ...summarized, ...cost });
    }
    last = next;
    self.history.push(next.reply);
  }
  return self;
}
