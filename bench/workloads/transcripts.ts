// Transcripts in the proportions of real ones: a coding agent that compacts after some 150 calls.
import { closeSync, openSync, writeSync } from 'node:fs';

export type Agent = 'claude' | 'pi';

const CALLS_TO_A_CONTEXT = 150;
const WORDS = 'route stop fare ticket driver depot shift delay zone pass gate line hour seat bay permit'.split(' ');

let serial = 0;
let state = 1;
function random(below: number): number {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return Math.floor((state / 2 ** 32) * below);
}
const word = (): string => WORDS[random(WORDS.length)] as string;
const newId = (): string => `00000000-0000-4000-8000-${(serial++).toString(16).padStart(12, '0')}`;
const prose = (words: number): string => Array.from({ length: words }, word).join(' ');
const code = (lines: number): string =>
  Array.from(
    { length: lines },
    (_, line) => `${line + 1}→  const ${word()}${random(900)} = await ${word()}Store.find(${word()}, ${random(5000)});`,
  ).join('\n');

interface Exchange {
  readonly question: string | undefined;
  readonly remark: string;
  readonly callId: string;
  readonly input: object;
  readonly result: string;
  readonly tokens: number;
}

interface Writer {
  rowsOf(exchange: Exchange): object[];
  compaction(summary: string): object[];
}

const timestamp = (): string => new Date(Date.UTC(2026, 0, 1) + serial * 500).toISOString();

/** Most of its bytes are rows of progress, and a second copy of each result for the screen. */
function claude(): Writer {
  const session = { isSidechain: false, cwd: '/home/dev/projects/depot', sessionId: newId(), version: '2.1.39' };
  let parentUuid: string | null = null;
  const row = (fields: object): object => {
    const made = { parentUuid, ...session, uuid: newId(), timestamp: timestamp(), ...fields };
    parentUuid = made.uuid;
    return made;
  };
  const user = (content: unknown, more = {}): object =>
    row({ type: 'user', message: { role: 'user', content }, ...more });
  return {
    rowsOf({ question, remark, callId, input, result, tokens }) {
      const usage = { input_tokens: 3, cache_read_input_tokens: tokens, output_tokens: 90 };
      const message = { id: `msg_${newId()}`, role: 'assistant', model: 'claude-opus-4-6', usage };
      const blocks = [
        { type: 'text', text: remark },
        { type: 'tool_use', id: callId, name: 'Read', input },
      ];
      return [
        ...(question ? [user(question)] : []),
        ...blocks.map((block) => row({ type: 'assistant', message: { ...message, content: [block] } })),
        ...Array.from({ length: 8 }, () =>
          row({ type: 'progress', data: { type: 'hook_progress', command: prose(70) } }),
        ),
        user([{ type: 'tool_result', tool_use_id: callId, content: result }], { toolUseResult: { content: result } }),
      ];
    },
    compaction: (summary) => [
      row({
        type: 'system',
        subtype: 'compact_boundary',
        parentUuid: null,
        logicalParentUuid: parentUuid,
        compactMetadata: { trigger: 'auto', preTokens: 170_000 },
      }),
      user(summary, { isCompactSummary: true }),
    ],
  };
}

/** Nearly all of its bytes are messages. */
function pi(): Writer {
  let parentId: string | null = null;
  let firstKeptEntryId: string | null = null;
  let header = [{ type: 'session', version: 3, id: newId(), timestamp: timestamp() }];
  const row = (fields: object): object => {
    const made = { id: newId().slice(-8), parentId, timestamp: timestamp(), ...fields };
    parentId = made.id;
    return made;
  };
  const message = (fields: object): object => row({ type: 'message', message: fields });
  return {
    rowsOf({ question, remark, callId, input, result, tokens }) {
      const rows = [...header, ...(question ? [message({ role: 'user', content: question })] : [])];
      header = [];
      if (question) firstKeptEntryId = parentId;
      const content = [
        { type: 'text', text: remark },
        { type: 'toolCall', id: callId, name: 'read', arguments: input },
      ];
      const usage = { input: 3, cacheRead: tokens, cacheWrite: 0, output: 90 };
      return [
        ...rows,
        message({ role: 'assistant', content, model: 'claude-opus-4-5', usage, stopReason: 'toolUse' }),
        message({
          role: 'toolResult',
          toolCallId: callId,
          toolName: 'read',
          content: [{ type: 'text', text: result }],
        }),
      ];
    },
    compaction: (summary) => [row({ type: 'compaction', summary, firstKeptEntryId, tokensBefore: 170_000 })],
  };
}

/** Writes one session of about this size, and gives the number of its compactions. */
export function writeTranscript(path: string, agent: Agent, bytes: number): number {
  const writer = agent === 'claude' ? claude() : pi();
  const file = openSync(path, 'w');
  let compactions = 0;
  for (let call = 0, written = 0; written < bytes; call++) {
    const place = call % CALLS_TO_A_CONTEXT;
    const rows = call > 0 && place === 0 ? writer.compaction(prose(900)) : [];
    if (rows.length > 0) compactions++;
    rows.push(
      ...writer.rowsOf({
        question: call % 10 === 0 ? `${prose(30)} in ticket DEP-${call}` : undefined,
        remark: prose(25),
        callId: `toolu_${serial++}`,
        input: { path: `src/${word()}/${word()}${random(99)}.ts`, note: prose(40) },
        result: code(5 + random(110)),
        tokens: 20_000 + 1000 * place,
      }),
    );
    written += writeSync(file, rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
  }
  closeSync(file);
  return compactions;
}
