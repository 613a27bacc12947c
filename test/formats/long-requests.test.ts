// Of a long request, only what is new is parsed. It must read just as the whole of it does.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readRequest } from '../../instrumentations/fetch/read-request.js';
import { sentBytes, sentText } from '../../instrumentations/fetch/sent-body.js';
import { itemsOf } from '../../src/formats/history.js';
import { anthropicMessages, responses } from '../../src/formats/wire/index.js';
import { noteCompacted } from '../../src/formats/wire/retained.js';

let made = 0;
const text = (size) => `${++made} "größe" \\ ],[ ${'x'.repeat(size)}`;
const message = (role, size) => ({ role, content: text(size) });
const compactionItem = () => ({ type: 'compaction', id: `cmp_${++made}`, encrypted_content: text(300) });

/** From the list so far and a size, each gives the next list. */
const GROWING = {
  turn: (list, size) => [...list, message('user', size), message('assistant', 200)],
  slide: (list) => list.slice(2),
};
const STEPS = new Map([
  [
    anthropicMessages,
    {
      ...GROWING,
      inReply: (list, size) => [
        ...list,
        {
          role: 'assistant',
          content: [
            { type: 'text', text: text(size) },
            { type: 'compaction', content: text(500) },
          ],
        },
      ],
    },
  ],
  [
    responses,
    {
      ...GROWING,
      inReply: (list) => [...list, compactionItem()],
      askedFor: (list) => compacted(list, false),
      triggered: (list) => compacted(list, true),
      elsewhere: (list) => [
        ...usersOf(list).map((each) => ({ ...each, id: `msg_${++made}`, status: 'completed' })),
        compactionItem(),
      ],
    },
  ],
]);

const usersOf = (list) => list.filter(({ role }) => role === 'user');

function compacted(list, isLeftToApp) {
  const output = [...usersOf(list), compactionItem()];
  noteCompacted(output, isLeftToApp);
  return output;
}

const plainOf = ({ history, summary, model, instructions }) => ({
  items: itemsOf(history),
  summary,
  model,
  instructions,
});

test.each([...STEPS].map(([format, steps]) => [format.listField, format, steps]))(
  'a long list in `%s` reads the same, wherever its summaries stand',
  (field, format, steps) => {
    const names = fc.oneof({ arbitrary: fc.constant('turn'), weight: 4 }, fc.constantFrom(...Object.keys(steps)));
    const script = fc.array(fc.tuple(names, fc.constantFrom(50, 3000, 9000, 20_000)), { minLength: 25, maxLength: 35 });
    let inStretches = 0;
    const property = fc.property(script, fc.boolean(), (moves, isText) => {
      let list = [];
      for (const [name, size] of moves) {
        list = steps[name](list, size);
        const body = { model: 'main', [field]: [...list, message('user', 20)], system: 'Be brief.' };
        const json = JSON.stringify(body);
        const read = readRequest({ format }, isText ? sentText(json) : sentBytes(Buffer.from(json)));
        expect(plainOf(read)).toEqual(plainOf(format.readRequest(body)));
        if (read.summary && read.history.stretches?.length > 2) inStretches++;
      }
    });
    fc.assert(property, { seed: 24, numRuns: 25 });
    expect(inStretches).toBeGreaterThan(50);
  },
);
