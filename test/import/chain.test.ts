import { describe, expect, test } from 'vitest';
import { withSizes } from '../../src/cli/import/sizes.js';
import { ClaudeCodeTranscript } from '../../src/formats/transcript/claude-code.js';
import type { Context } from '../../src/formats/transcript/context.js';
import { PiTranscript } from '../../src/formats/transcript/pi.js';
import type { Step } from '../../src/formats/transcript/steps.js';
import { itemType } from '../../src/model/item.js';
import { ClaudeSession, PiSession, toolUse } from './sessions.js';

function stepsOf(session: ClaudeSession | PiSession): Step[] {
  const reader = session instanceof PiSession ? new PiTranscript() : new ClaudeCodeTranscript();
  return [...session.rows.flatMap((row) => reader.add(row)), ...reader.end()];
}

const wordsOf = (context: Context | undefined) =>
  context?.items.map(({ parts }) => parts.map((part) => (part.kind === 'tool_call' ? part.id : part.text)).join('+'));

/** What each call was sent, and each compaction's two contexts. */
const storyOf = (session: ClaudeSession | PiSession) =>
  stepsOf(session).map((step) =>
    step.type === 'call'
      ? wordsOf(step.context)?.join(' ')
      : `${wordsOf(step.before)?.join(' ')} => ${wordsOf(step.after)?.join(' ')}`,
  );

function twoTurns<Session extends ClaudeSession | PiSession>(session: Session) {
  return { session, q1: session.user('q1'), a1: session.say('a1'), q2: session.user('q2'), a2: session.say('a2') };
}

describe('Claude Code', () => {
  test('a reply over several rows is one call and one item, and all its parallel results are sent', () => {
    const session = new ClaudeSession();
    session.user('q');
    const id = 'msg_01AAAAAAAAAAAAAAAAAAAAAA';
    const [, first] = session.reply([{ type: 'text', text: 'look' }, toolUse('c1', 'a')], 900, id);
    session.add({ type: 'progress' });
    const early = session.result('c1', 'r1', first);
    const [second, third] = session.reply([toolUse('c2', 'b'), toolUse('c3', 'c')], 900, id);
    expect(session.rows.find(({ uuid }) => uuid === second)?.parentUuid).toBe(early);
    session.result('c2', 'r2', second);
    session.result('c3', 'r3', third);
    session.say('done');

    expect(storyOf(session)).toEqual(['q', 'q look+c1+c2+c3 r1 r2 r3']);
    expect(stepsOf(session)[0]).toMatchObject({ usage: { inputTokens: 900, outputTokens: 20 } });
  });

  test('a branch that was left is in no later context', () => {
    const { session, a1 } = twoTurns(new ClaudeSession());
    session.head = a1;
    session.user('q2b');
    session.say('a2b');
    session.compact('S');

    expect(storyOf(session)).toEqual(['q1', 'q1 a1 q2', 'q1 a1 q2b', 'q1 a1 q2b a2b => S']);
  });

  test.each([
    ['the summary', 'listed'],
    ['the last of them', 'listed'],
    ['the summary', 'a segment'],
  ])('preserved messages follow the summary, where the next row names %s and they are %s', (parent, form) => {
    const { session, q2, a2 } = twoTurns(new ClaudeSession());
    const tail = session.add({ type: 'attachment', attachment: { type: 'date' } });
    session.compact('S', ({ summary: anchorUuid }) =>
      form === 'listed'
        ? { preservedMessages: { anchorUuid, uuids: [q2, a2, tail] } }
        : { preservedSegment: { anchorUuid, headUuid: q2, tailUuid: tail } },
    );
    if (parent !== 'the summary') session.head = tail;
    session.user('q3');
    session.say('a3');
    session.head = q2;
    session.say('a2b');

    expect(storyOf(session).slice(2)).toEqual(['q1 a1 q2 a2 => S q2 a2', 'S q2 a2 q3', 'S q2']);
  });

  test('a compaction of the later part keeps the earlier part before its summary', () => {
    const { session, q1, a1 } = twoTurns(new ClaudeSession());
    session.head = a1;
    session.compact('S', ({ boundary }) => ({ preservedMessages: { anchorUuid: boundary, uuids: [q1, a1] } }));
    session.say('a3');

    expect(storyOf(session).slice(2)).toEqual(['q1 a1 q2 a2 => q1 a1 S', 'q1 a1 S']);
  });

  test('a sub-agent in the same file is a conversation of its own', () => {
    const session = new ClaudeSession('main');
    session.user('q');
    const [task] = session.reply([toolUse('task', 'x')]);
    const side = { isSidechain: true, agentId: 'a1' };
    session.user('subtask', { ...side, parentUuid: null });
    session.add({ ...side, type: 'assistant', message: { id: 'm', content: 'found' } });
    session.result('task', 'r', task);
    session.say('done');

    const calls = stepsOf(session).map((step) => step.type === 'call' && [step.conversationId, wordsOf(step.context)]);
    expect(calls).toHaveLength(3);
    expect(calls).toContainEqual(['main/agent-a1', ['subtask']]);
    expect(calls).toContainEqual(['main', ['q', 'task', 'r']]);
  });

  test("rows that are not sent are no items, and the program's notes are not the user's words", () => {
    const session = new ClaudeSession();
    session.user('q');
    session.add({ type: 'api-request-blob', message: { role: 'user', content: 'blob' } });
    session.add({
      type: 'assistant',
      isApiErrorMessage: true,
      message: { model: '<synthetic>', content: 'Overloaded' },
    });
    session.user('skill', { isMeta: true });
    session.user('<task-notification>done</task-notification>');
    session.add({ type: 'attachment', attachment: { type: 'queued_command', prompt: 'typed meanwhile' } });
    session.add({ type: 'assistant', message: { id: 'x', model: '<synthetic>', content: 'No response requested.' } });
    session.say('a');

    const [failed, answered, ...more] = stepsOf(session);
    expect(failed).toMatchObject({ error: { message: 'Overloaded' } });
    expect(more).toEqual([]);
    expect(answered?.type === 'call' && answered.context?.items.map(itemType)).toEqual([
      ...['user_message', 'other', 'other', 'user_message', 'assistant_message'],
    ]);
  });

  test('where the start of the file is missing, the rows that are there are used', () => {
    const { session } = twoTurns(new ClaudeSession());
    session.compact('S');
    session.say('a3');
    session.rows.splice(0, 2);

    expect(storyOf(session)).toEqual(['q2', 'q2 a2 => S', 'S']);
  });

  test.each(['it', 'its parent'])('cleared results are a compaction, once, when the next row follows %s', (follows) => {
    const session = new ClaudeSession();
    session.user('q');
    session.reply([toolUse('c1', 'a')]);
    session.result('c1', 'r1');
    session.reply([toolUse('c2', 'b')]);
    const last = session.result('c2', 'r2');
    const microcompactMetadata = { trigger: 'auto', preTokens: 900, compactedToolIds: ['c1'] };
    for (const _ of [1, 2]) session.add({ type: 'system', subtype: 'microcompact_boundary', microcompactMetadata });
    if (follows === 'its parent') session.head = last;
    session.say('done');

    const cleared = 'q c1 [Old tool result content cleared] c2 r2';
    expect(storyOf(session)).toEqual(['q', 'q c1 r1', `q c1 r1 c2 r2 => ${cleared}`, cleared]);
    expect(stepsOf(session)[2]).toMatchObject({ facts: { strategy: 'prune', trigger: 'token_threshold' } });
    expect(stepsOf(session)[2]).not.toHaveProperty('tokensBefore');
  });

  test("a rewind's boundary is no compaction, and brings back the rows that it lists", () => {
    const { session, q1, a1 } = twoTurns(new ClaudeSession());
    session.compact('S');
    session.say('a3');
    const compactMetadata = { durationMs: 0, preservedMessages: { anchorUuid: 'rewind', uuids: [q1, a1] } };
    const links = { uuid: 'rewind', parentUuid: null, logicalParentUuid: session.head };
    session.add({ type: 'system', subtype: 'compact_boundary', ...links, compactMetadata });
    session.user('q2b');
    session.say('a2b');

    expect(storyOf(session).slice(2)).toEqual(['q1 a1 q2 a2 => S', 'S', 'q1 a1 q2b']);
  });

  test.each([
    ['from before a compaction leave the context as it was', true, 'S a3 q4'],
    ['with none since are what the session goes on from', false, 'q1 a1 q4'],
  ])('rows that are written again %s', (_, hasCompacted, sent) => {
    const { session, a1 } = twoTurns(new ClaudeSession());
    if (hasCompacted) session.compact('S');
    session.say('a3');
    session.rows.push(...session.rows.slice(0, 2));
    session.head = a1;
    session.user('q4');
    session.say('a4');

    expect(storyOf(session).at(-1)).toBe(sent);
  });

  test.each([
    ['listed', true, 'S q2 a2'],
    ['a segment', true, 'S q2 a2'],
    ['listed', false, undefined],
  ])("a fork's file begins at the boundary. Kept rows that are %s follow it: %s", (form, areCopied, after) => {
    const { session, q2, a2 } = twoTurns(new ClaudeSession());
    session.compact('S', ({ summary: anchorUuid }) =>
      form === 'listed'
        ? { preservedMessages: { anchorUuid, uuids: [q2, a2] } }
        : { preservedSegment: { anchorUuid, headUuid: q2, tailUuid: a2 } },
    );
    const kept = session.rows.splice(0, 4).slice(2);
    for (const row of areCopied ? kept : []) session.add({ ...row, parentUuid: session.head });
    session.user('q3');
    session.say('a3');

    expect(storyOf(session)).toEqual([`undefined => ${after}`, after && `${after} q3`]);
  });

  test("a compaction has the instructions of its own conversation's last request", () => {
    const session = new ClaudeSession();
    session.user('q');
    session.add({ type: 'attachment', attachment: { type: 'instructions', files: [{ content: 'memory' }] } });
    session.add({
      type: 'attachment',
      attachment: { type: 'prompt_snapshot', systemPrompt: ['recorded'], attached: [] },
    });
    session.compact('S1');
    for (const text of ['own', 'title'])
      session.rows.push(
        { type: 'api-request-shape', shapeHash: text, shape: { system: [{ type: 'text', text }] } },
        { type: 'api-request', id: `${text} request`, shapeHash: text },
      );
    session.add({ type: 'assistant', requestRef: 'own request', message: { id: 'm', content: 'a' } });
    session.compact('S2');

    expect(stepsOf(session).flatMap((step) => (step.type === 'compaction' ? step.instructions : []))).toEqual([
      { files: ['memory'], systemPrompt: ['recorded'], attached: [] },
      { files: ['memory'], systemPrompt: ['own'], attached: [] },
    ]);
  });

  test('a rewind to a row too old to be remembered has an unknown context', () => {
    const { session, a1 } = twoTurns(new ClaudeSession());
    const long = 'x'.repeat(7e6);
    for (let round = 0; round < 4; round++) {
      session.user(long);
      session.compact('S');
    }
    session.head = a1;
    session.say('a2b');

    expect(stepsOf(session).at(-1)).toMatchObject({ type: 'call', context: undefined });
  });

  test('a parent that was never written stands for the row before', () => {
    const { session } = twoTurns(new ClaudeSession());
    session.head = 'never written';
    session.compact('S');

    expect(storyOf(session).at(-1)).toBe('q1 a1 q2 a2 => S');
  });
});

describe('pi', () => {
  test('a compaction has the system prompt of its branch, or the one that it stores', () => {
    const session = new PiSession();
    const system = (sections, content = '') =>
      session.add({ type: 'message', message: { role: 'system', content, sections } });
    system({ preamble: 'P', rules: 'old', skills: 'K' }, 'text');
    const { q2, a2 } = twoTurns(session);
    system({ rules: 'on a branch that was left' });
    session.head = a2;
    system({ rules: 'new', skills: null });
    session.compact('S', q2);
    session.compact('T', q2, { systemMessage: { role: 'system', content: '', sections: { preamble: 'Q' } } });

    const prompts = stepsOf(session).flatMap((step) =>
      step.type === 'compaction' ? [step.instructions?.systemPrompt] : [],
    );
    expect(prompts.map((texts) => texts?.filter(Boolean))).toEqual([['text', 'P', 'new'], ['Q']]);
  });

  test('a compaction keeps from its first kept entry on, which may be no message, and drops the summary before', () => {
    const session = new PiSession();
    session.user('q1');
    session.say('a1');
    const change = session.add({ type: 'model_change' });
    session.user('q2');
    const a2 = session.say('a2');
    session.compact('S1', change);
    session.user('q3');
    session.compact('S2', a2);

    expect(storyOf(session).slice(2)).toEqual(['q1 a1 q2 a2 => S1 q2 a2', 'S1 q2 a2 q3 => S2 a2 q3']);
  });

  test('a branch, its summary and a retry are no compactions', () => {
    const { session, a1 } = twoTurns(new PiSession());
    session.head = a1;
    session.add({ type: 'branch_summary', summary: 'B' });
    session.say('half', 5000, { stopReason: 'error' });
    const cut = session.say('cut', 5000, { stopReason: 'length' });
    session.add({ type: 'context_edit', targetId: cut, replacement: null });
    session.say('whole');

    expect(storyOf(session).slice(2)).toEqual(['q1 a1 B', 'q1 a1 B', 'q1 a1 B']);
  });

  test("an extension's edits in a row are one compaction", () => {
    const { session, q1, a1 } = twoTurns(new PiSession());
    session.add({ type: 'context_edit', targetId: q1, replacement: { content: 'short' } });
    session.add({ type: 'context_edit', targetId: a1, replacement: null });
    session.say('a3');

    expect(storyOf(session).slice(2)).toEqual(['q1 a1 q2 a2 => short q2 a2', 'short q2 a2']);
  });
});

test.each([
  ['a short question', 'Go on.', 30_000],
  ['a pasted document', 'word '.repeat(20_000), undefined],
])('the size after is the input of the next answered call, after %s', async (_, question, tokensAfter) => {
  const { session, q2 } = twoTurns(new PiSession());
  session.compact('S', q2);
  session.user(question);
  session.say('', 0, { stopReason: 'error' });
  session.say('a3', 30_000);
  const steps = async function* () {
    yield* stepsOf(session);
  };

  const sized = [];
  for await (const step of withSizes(steps())) sized.push(step);
  expect(sized.map(({ type }) => type)).toEqual(['call', 'call', 'compaction', 'call', 'call']);
  expect(sized[2]).toMatchObject({ tokensBefore: 150_000, tokensAfter });
});
