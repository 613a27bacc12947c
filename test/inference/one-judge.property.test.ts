import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CompactionInstrumentation } from '../../src/node/index.js';
import { prose } from '../harm/chat.js';
import { lookUp, type Message, startApp, user } from './app.js';
import { SYSTEM } from './stories.js';

const PIN = 'never book the night train';

const cuts = fc.record({
  usesTool: fc.array(fc.boolean(), { minLength: 4, maxLength: 7 }),
  // Of the items before the last turn: how many stay at the head, and how many go after those.
  head: fc.constantFrom(0, 0, 1, 2),
  dropped: fc.integer({ min: 0, max: 14 }),
  shortens: fc.constantFrom('nothing', 'results', 'results to a placeholder', 'a reply'),
  summary: fc.constantFrom(undefined, 'whole', 'whole', 'of the later half', 'cut off', 'empty'),
});

const asChat = (list: Message[]) =>
  list.map(({ kind, text, id }) => {
    const call = { id, type: 'function', function: { name: 'look_up', arguments: text } };
    if (kind === 'tool_call') return { role: 'assistant', content: null, tool_calls: [call] };
    return kind === 'tool_result' ? { role: 'tool', tool_call_id: id, content: text } : { role: kind, content: text };
  });

const COMPARED = [
  ...['strategy', 'warnings', 'itemsBefore', 'itemsAfter', 'itemsRemoved', 'itemsModified', 'removed'],
  ...['tokensBefore', 'tokensAfter', 'itemsUnsummarized', 'identifiersRemoved', 'identifiersLost', 'lostPins'],
];

test('the same cut has the same counts, strategy and warnings, announced and inferred', async () => {
  const app = await startApp({ system: SYSTEM });
  const seen = new Set<string>();

  async function recordsOf(cut, isAnnounced: boolean) {
    const records = [];
    const compaction = new CompactionInstrumentation({ pinned: [PIN], onCompaction: (each) => records.push(each) });
    const history: Message[] = [];
    let lastTurn = 0;
    for (const [turn, usesTool] of cut.usesTool.entries()) {
      lastTurn = history.length;
      history.push(user(`${turn === 1 ? `${PIN}, order ZX-4471. ` : ''}${prose(turn, 10)}`));
      if (usesTool) {
        const { reply } = await app.send(history, {
          answer: { ...(lookUp(prose(turn + 20, 4)) as object), id: `call_${turn}` } as never,
        });
        history.push(reply, { kind: 'tool_result', id: reply.id, text: prose(turn + 40, 60) });
      }
      history.push((await app.send(history, { answer: prose(turn + 60, 30) })).reply);
    }
    history.push(user('And what comes after that?'));

    const end = Math.min(cut.head + cut.dropped, lastTurn);
    const gone = history.slice(cut.head, end);
    const reply = history.findIndex(({ kind }, index) => kind === 'assistant' && index > end && index < lastTurn);
    const shortened = (each: Message, index: number): Message => {
      if (cut.shortens === 'a reply') return index === reply ? { ...each, text: each.text.slice(0, 40) } : each;
      if (each.kind !== 'tool_result' || cut.shortens === 'nothing' || index >= lastTurn) return each;
      return { ...each, text: cut.shortens === 'results' ? each.text.slice(0, 80) : '[cleared]' };
    };
    const compact = async () => {
      const left = history.map(shortened).toSpliced(cut.head, gone.length);
      if (!cut.summary || gone.length < 4) return left;
      const shown = cut.summary === 'of the later half' ? gone.slice(gone.length >> 1) : gone;
      const text = cut.summary === 'empty' ? '' : prose(99, 20);
      const answer = { text, isCutOff: cut.summary === 'cut off' };
      await app.send([user(shown.map((each) => each.text).join('\n'))], {
        model: 'small',
        system: 'Take notes.',
        answer,
      });
      return left.toSpliced(cut.head, 0, user(`Earlier: ${text}`));
    };
    let left: Message[];
    const run = async () => {
      left = await compact();
      return asChat(left);
    };
    await (isAnnounced ? compaction.traceCompaction({ items: asChat(history) }, run) : run());
    await app.send(left);
    await compaction.flush();
    compaction.disable();
    const applied = records.filter(({ outcome }) => outcome === 'applied');
    expect(applied.map(({ inferred }) => !inferred)).toEqual(applied.map(() => isAnnounced));
    return applied.map((record) => Object.fromEntries(COMPARED.map((name) => [name, record[name]])));
  }

  await fc.assert(
    fc.asyncProperty(cuts, async (cut) => {
      const announced = await recordsOf(cut, true);
      expect(await recordsOf(cut, false)).toEqual(announced);
      for (const { strategy, warnings } of announced) for (const each of [strategy, ...warnings]) seen.add(each);
    }),
    { seed: Number(process.env.FAULTS_SEED ?? 1), numRuns: 80 * Number(process.env.FAULTS_SCALE ?? 1) },
  );
  const wanted = ['truncate', 'prune', 'summarize', 'unsummarized_content', 'broken_tool_pair', 'pinned_text_lost'];
  expect([...seen]).toEqual(expect.arrayContaining([...wanted, 'summary_truncated', 'empty_summary']));
});
