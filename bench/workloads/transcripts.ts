// Transcripts in the proportions of real ones: a coding agent that reads and edits files. CONTRIBUTING.md has the figures.
import { closeSync, openSync, writeSync } from 'node:fs';

export type Agent = 'claude' | 'pi';

const CALLS_TO_A_CONTEXT = { claude: 100, pi: 200 };
/** Of the reads, one in this many is of a file that was read before. */
const READS_TO_A_REPEAT = 6;
const RECENT_FILES = 150;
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
const path = (): string => `src/${word()}/${word()}.ts`;
const name = (): string => `${word()}_${word()}`;
function lineOfCode(): string {
  const kind = random(12);
  if (kind === 0) return `import { ${name()} } from "../${path()}";`;
  const call = kind < 3 ? `${name()}.find(${word()}, ${random(900)})` : `${name()}(${word()}, ${word()})`;
  return `\tconst ${name()} = await ${call};`;
}
const code = (lines: number): string => Array.from({ length: lines }, lineOfCode).join('\n');
const numbered = (text: string): string =>
  text
    .split('\n')
    .map((line, index) => `${index + 1}→${line}`)
    .join('\n');

interface ToolUse {
  readonly tool: 'read' | 'edit';
  readonly input: object;
  readonly result: string;
  /** What the screen shows of an edit. */
  readonly diff?: string;
}

function edit(): ToolUse {
  const input = { path: path(), oldText: code(1 + random(30)), newText: code(1 + random(45)) };
  const diff = numbered([input.oldText, input.newText].join('\n'));
  return { tool: 'edit', input, result: `Successfully replaced text in ${input.path}.`, diff };
}

function read(recent: ToolUse[]): ToolUse {
  const again = random(READS_TO_A_REPEAT) === 0 ? recent[random(recent.length)] : undefined;
  const use = again ?? { tool: 'read', input: { path: path() }, result: code(2 + random(126)) };
  if (recent.push(use) > RECENT_FILES) recent.shift();
  return use;
}

interface Exchange extends ToolUse {
  readonly question: string | undefined;
  readonly remark: string;
  readonly callId: string;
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
    rowsOf({ question, remark, callId, tool, input, result, diff, tokens }) {
      const content = diff ? result : numbered(result);
      const usage = { input_tokens: 3, cache_read_input_tokens: tokens, output_tokens: 90 };
      const message = { id: `msg_${newId()}`, role: 'assistant', model: 'claude-opus-4-6', usage };
      const blocks = [
        { type: 'text', text: remark },
        { type: 'tool_use', id: callId, name: tool, input },
      ];
      return [
        ...(question ? [user(question)] : []),
        ...blocks.map((block) => row({ type: 'assistant', message: { ...message, content: [block] } })),
        ...Array.from({ length: 8 }, () =>
          row({ type: 'progress', data: { type: 'hook_progress', command: prose(205) } }),
        ),
        user([{ type: 'tool_result', tool_use_id: callId, content }], { toolUseResult: { content: diff ?? result } }),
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

/** Most of its bytes are messages. */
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
    rowsOf({ question, remark, callId, tool, input, result, diff, tokens }) {
      const rows = [...header, ...(question ? [message({ role: 'user', content: question })] : [])];
      header = [];
      if (question) firstKeptEntryId = parentId;
      const content = [
        { type: 'text', text: remark },
        { type: 'toolCall', id: callId, name: tool, arguments: input },
      ];
      const cost = { input: 0.000015, output: 0.00225, cacheRead: tokens / 2e6, cacheWrite: 0, total: tokens / 1.9e6 };
      const usage = { input: 3, cacheRead: tokens, cacheWrite: 0, output: 90, cost };
      return [
        ...rows,
        message({ role: 'assistant', content, model: 'claude-opus-4-5', usage, stopReason: 'toolUse' }),
        message({
          role: 'toolResult',
          toolCallId: callId,
          toolName: tool,
          details: { diff },
          content: [{ type: 'text', text: result }],
        }),
      ];
    },
    compaction: (summary) => [row({ type: 'compaction', summary, firstKeptEntryId, tokensBefore: 170_000 })],
  };
}

/** Writes one session of about this size, and gives the number of its compactions. */
export function writeTranscript(destination: string, agent: Agent, bytes: number): number {
  const writer = agent === 'claude' ? claude() : pi();
  const file = openSync(destination, 'w');
  const recent: ToolUse[] = [];
  let compactions = 0;
  for (let call = 0, written = 0; written < bytes; call++) {
    const place = call % CALLS_TO_A_CONTEXT[agent];
    const rows = call > 0 && place === 0 ? writer.compaction(prose(900)) : [];
    if (rows.length > 0) compactions++;
    rows.push(
      ...writer.rowsOf({
        question: call % 10 === 0 ? `${prose(30)} in ticket DEP-${call}` : undefined,
        remark: prose(25),
        callId: `toolu_${serial++}`,
        tokens: 20_000 + (150_000 / CALLS_TO_A_CONTEXT[agent]) * place,
        ...(random(9) < 4 ? edit() : read(recent)),
      }),
    );
    written += writeSync(file, rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
  }
  closeSync(file);
  return compactions;
}
