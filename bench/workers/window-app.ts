// An app that sends the last 400 items of its conversation to the model at the given address, for 1,000 turns.
import { codingTurn, conversationOf, type Entry, prose, question, sourceCode } from '../workloads/conversation.js';

const [ITEMS, TURNS] = [400, 1000];

let input = conversationOf(ITEMS, codingTurn);
for (let turn = 0; turn < TURNS; turn++) {
  input = [...input, question(`${prose(100)}\n${sourceCode(1500)}`)];
  const body = JSON.stringify({ model: 'gpt-5', input });
  const reply = await fetch(`${process.argv[2]}/v1/responses`, { method: 'POST', body });
  input = [...input, ...((await reply.json()) as { output: Entry[] }).output].slice(-ITEMS);
}
