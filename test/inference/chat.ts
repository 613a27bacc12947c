// One chat in words that never repeat, whose list a test may cut between turns.
import { prose } from '../harm/chat.js';
import { instrument } from '../support/telemetry.js';
import { type Call, lookUp, type Message, resultOf, startApp, user } from './app.js';
import { SYSTEM } from './stories.js';

export const NOTES = { model: 'small', system: 'You write notes for a colleague.' };
export const asText = (list: Message[]) => list.map(({ kind, text }) => `${kind}: ${text}`).join('\n');

export async function startChat(defaults: Call = {}) {
  const { compaction, records } = instrument();
  const { send } = await startApp({ system: SYSTEM, ...defaults });
  let seed = 0;
  const words = (count: number) => prose(++seed, count);
  const chat = {
    list: [] as Message[],
    send,
    words,
    async turns(count: number, call: Call = {}) {
      for (let turn = 0; turn < count; turn++) {
        chat.list.push(user(words(10)));
        chat.list.push((await send(chat.list, { ...call, answer: words(25) })).reply);
      }
    },
    /** One call of a tool, with `note` behind what is sent. */
    async step(call: Call = {}, note: Message[] = []) {
      const { reply } = await send([...chat.list, ...note], { ...call, answer: lookUp(words(6)) });
      chat.list.push(reply, resultOf(reply));
    },
    async reported() {
      await compaction.flush();
      return records;
    },
  };
  return chat;
}
