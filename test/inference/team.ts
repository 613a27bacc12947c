// One user's chat with a team of agents that share a list, in the layouts that frameworks give it.
import { prose } from '../harm/chat.js';
import { type App, assistant, lookUp, type Message, resultOf, user } from './app.js';

export const AGENTS = ['You plan trips, with prices.', 'Check each budget for hidden fees.', 'Act as a local guide.'];

const PREAMBLE = 'You are part of a team of assistants at a travel agency, who work together to help a customer. ';

export interface Layout {
  /** Who speaks on a turn, by their places in `AGENTS`. */
  speakers?: (turn: number) => number[];
  cut?: 'window' | 'messages' | 'summary' | 'empty summary';
  usesTools?: boolean;
  /** How many turns a summary leaves. */
  keeps?: number;
  /** The agents' instructions differ only in their last words. */
  sharesPreamble?: boolean;
  /** From the second turn on, each reply is thrown away once, and asked for again. */
  regenerates?: boolean;
  /** Only a turn's first request offers them. */
  offersToolsOnce?: boolean;
  /** What a router is shown before each agent speaks. */
  router?: 'the list' | 'everything';
  /** A passage that lasts one turn, and has some words of earlier replies. */
  passage?: 'in front' | 'acknowledged' | 'before the question';
  asksFirst?: boolean;
  /** Each request ends in a prompt that the app does not keep. */
  prompts?: boolean;
  /** The agents keep their tool calls from each other. */
  hidesCalls?: boolean;
  /** The second agent is shown only the last two turns. */
  isSecondNarrow?: boolean;
}

const keyOf = ({ kind, id, text }) => `${kind} ${id ?? text}`;

/** Gives how many messages each request lacked of the one before and its reply, as the model's side shows it. */
export async function talk({ send }: App, layout: Layout, name = 0) {
  const {
    speakers = () => [0],
    cut,
    keeps = 2,
    usesTools,
    router,
    passage,
    asksFirst,
    prompts,
    hidesCalls,
    isSecondNarrow,
  } = layout;
  const [all, losses, summarizerTokens]: [Message[][], number[], number[]] = [[], [], []];
  const callers = new Map<string | undefined, number>();
  let [seed, from, lastReply] = [1000 * name, 0, ''];
  let [summary, had]: [Message[], string[]] = [[], []];

  for (let turn = 0; turn < 12; turn++) {
    if (cut === 'window') from = Math.max(0, turn - 3);
    let isNewSummary = false;
    if (cut?.endsWith('summary') && turn - from >= 5) {
      const old = [...summary, ...all.slice(from, turn - keeps).flat(), user('Sum it up for a colleague.')];
      const answer = cut === 'summary' ? prose(++seed, 60) : '';
      summarizerTokens.push((await send(old, { system: 'You write notes.', answer })).received.usage.inputTokens);
      [summary, from, isNewSummary] = [[user(`Summary so far:\n${answer}`)], turn - keeps, true];
    }
    const [question, said] = [user(prose(++seed, 10)), [] as Message[]];
    const text = `${all[from - 1]?.at(-1).text.slice(0, 30) ?? 'Use this passage:'} ${lastReply.slice(0, 70)} ${prose(++seed, 30 - turn)}`;
    const notes = passage ? [user(text), ...(passage === 'acknowledged' ? [assistant('Understood.')] : [])] : [];
    const list = (): Message[] => {
      const past = [...summary, ...all.slice(from).flat()].slice(cut === 'messages' ? said.length - 12 : 0);
      if (asksFirst) return [...notes, question, ...past, ...said];
      return [...(passage === 'before the question' ? [...past, ...notes] : [...notes, ...past]), question, ...said];
    };

    for (const agent of speakers(turn))
      for (const answer of [
        ...(usesTools && (turn + agent) % 2 ? [lookUp(prose(++seed, 4))] : []),
        prose(++seed, 25),
      ]) {
        const shown = router === 'everything' ? [...all.flat(), question, ...said] : list();
        if (router) await send(shown, { system: 'Pick who speaks next.', answer: lookUp(`agent ${agent}`) });
        const isNarrow = isSecondNarrow && agent === 1;
        const sent = isNarrow ? [...all.slice(-1).flat(), question, ...said] : list();
        const prompt = prompts && typeof answer === 'string' ? [user(`It is your turn now, agent ${agent}.`)] : [];
        const offersTools = layout.offersToolsOnce && said.at(-1)?.kind !== 'tool_result';
        const own = sent.filter(({ id }) => !hidesCalls || !id || callers.get(id) === agent);
        const system = `${layout.sharesPreamble ? PREAMBLE : ''}${AGENTS[agent]}`;
        if (layout.regenerates && turn > 0) await send(own, { system, answer: prose(++seed, 25) });
        const { reply, received } = await send([...own, ...prompt], { system, answer, offersTools });
        callers.set(reply.id, agent);
        said.push(reply, ...(reply.kind === 'tool_call' ? [resultOf(reply)] : []));
        if (isNarrow) continue;
        const lasting = received.entries
          .filter((entry) => ![...notes, ...prompt].some((note) => note.text === entry.text))
          .map(keyOf);
        // An empty summary takes the place of the last one, though the two read the same.
        const isGone = (key: string) => !lasting.includes(key) || (isNewSummary && key === keyOf(summary[0]));
        losses.push(had.filter(isGone).length);
        [had, isNewSummary, lastReply] = [[...lasting, keyOf(reply)], false, reply.text];
      }
    all.push([question, ...said]);
  }
  return { losses: losses.filter(Boolean), summarizerTokens };
}
