// Writes transcripts row by row, as Claude Code and pi do.
import { randomUUID } from 'node:crypto';

type Row = Record<string, unknown>;

export const START = Date.UTC(2026, 1, 3, 10);
export const jsonLines = (rows: readonly object[]) => rows.map((row) => `${JSON.stringify(row)}\n`).join('');

/** Each row is a second later than the last, and its child unless `head` is moved. Methods give their last row's id. */
export class ClaudeSession {
  readonly rows: Row[] = [];
  head: string | null = null;

  constructor(
    readonly id: string = randomUUID(),
    readonly common: Row = {},
  ) {}

  get text() {
    return jsonLines(this.rows);
  }

  add(fields: Row): string {
    const uuid = (fields.uuid as string) ?? randomUUID();
    const timestamp = new Date(START + 1000 * this.rows.length).toISOString();
    const where = { sessionId: this.id, cwd: '/home/ada/secret-project', isSidechain: false };
    this.rows.push({ parentUuid: this.head, ...where, ...this.common, uuid, timestamp, ...fields });
    this.head = uuid;
    return uuid;
  }

  user(content: unknown, more: Row = {}) {
    return this.add({ type: 'user', message: { role: 'user', content }, ...more });
  }

  /** Gives the id of each block's row. */
  reply(blocks: object[], inputTokens = 5000, id = `msg_${randomUUID()}`): string[] {
    return blocks.map((block, index) => {
      const usage = { input_tokens: 4, cache_read_input_tokens: inputTokens - 4, output_tokens: 10 * (index + 1) };
      const message = { id, role: 'assistant', model: 'claude-opus-4-6', content: [block], usage };
      return this.add({ type: 'assistant', message });
    });
  }

  say(text: string, inputTokens?: number) {
    return this.reply([{ type: 'text', text }], inputTokens)[0] as string;
  }

  result(callId: string, content: string, parentUuid = this.head) {
    return this.user([{ type: 'tool_result', tool_use_id: callId, content }], { parentUuid });
  }

  read(path: string, content: string, inputTokens?: number) {
    const id = randomUUID();
    this.reply([toolUse(id, path)], inputTokens);
    return this.result(id, content);
  }

  /** `metadata` is given the ids of the boundary and the summary, either of which may be an anchor. */
  compact(summary: string, metadata: (ids: { boundary: string; summary: string }) => Row = () => ({})) {
    const ids = { boundary: randomUUID(), summary: randomUUID() };
    const compactMetadata = { trigger: 'auto', preTokens: 160_000, ...metadata(ids) };
    const links = { uuid: ids.boundary, parentUuid: null, logicalParentUuid: this.head };
    this.add({ type: 'system', subtype: 'compact_boundary', ...links, compactMetadata });
    return this.user(summary, { uuid: ids.summary, isCompactSummary: true });
  }

  /** As the SDK's `forkSession` copies it. */
  fork(): ClaudeSession {
    const fork = new ClaudeSession();
    const ids = new Map<unknown, string>(this.rows.map(({ uuid }) => [uuid, randomUUID()]));
    for (const row of this.rows)
      fork.add({
        ...row,
        sessionId: fork.id,
        uuid: ids.get(row.uuid),
        parentUuid: ids.get(row.parentUuid) ?? null,
        logicalParentUuid: ids.get(row.logicalParentUuid),
        forkedFrom: { sessionId: this.id, messageUuid: row.uuid },
      });
    return fork;
  }
}

/** A summary as Claude Code sends it. */
export const wrapped = (written: string) =>
  'This session is being continued from a previous conversation that ran out of context. The summary below covers the ' +
  `earlier portion of the conversation.\n\n${written}\n\nIf you need specific details from before compaction (like exact ` +
  'code snippets, error messages, or content you generated), read the full transcript at: /home/ada/s.jsonl\n' +
  'Please continue the conversation from where we left off without asking the user any further questions.';

export const toolUse = (id: string, path: string) => ({ type: 'tool_use', id, name: 'Read', input: { path } });

export class PiSession {
  readonly rows: Row[];
  head: string | null = null;

  constructor(readonly id: string = randomUUID()) {
    this.rows = [{ type: 'session', version: 3, id, timestamp: new Date(START).toISOString(), cwd: '/home/ada' }];
  }

  get text() {
    return jsonLines(this.rows);
  }

  add(fields: Row): string {
    const id = randomUUID().slice(0, 8);
    const timestamp = new Date(START + 1000 * this.rows.length).toISOString();
    this.rows.push({ id, parentId: this.head, timestamp, ...fields });
    this.head = id;
    return id;
  }

  user(content: string) {
    return this.add({ type: 'message', message: { role: 'user', content } });
  }

  say(text: string, input = 5000, more: Row = {}) {
    const reply = {
      role: 'assistant',
      content: [{ type: 'text', text }],
      model: 'claude-opus-4-5',
      stopReason: 'stop',
    };
    const usage = { input, output: 20, cacheRead: 0, cacheWrite: 0 };
    return this.add({ type: 'message', message: { ...reply, usage, ...more } });
  }

  compact(summary: string, firstKeptEntryId: string, more: Row = {}) {
    return this.add({ type: 'compaction', summary, firstKeptEntryId, tokensBefore: 150_000, ...more });
  }
}

export const SOURCE = Array.from({ length: 40 }, (_, line) => `export const fare${line} = zone * ${line * 7};`).join(
  '\n',
);

/** Three calls, a compaction that loses the ticket and the file, and two calls, of which one reads the file again. */
export function forgetfulSession(id?: string): ClaudeSession {
  const session = new ClaudeSession(id);
  session.user('Fix ticket DEP-4471. Never deploy on a Friday.');
  session.read('src/fares.ts', SOURCE, 20_000);
  session.say('The fares are wrong in zone three.', 21_000);
  session.user('Go on.');
  session.read('src/zones.ts', 'export const zones = [1, 2, 3];', 159_000);
  session.compact('The user wants the fares fixed.', () => ({ durationMs: 800, postTokens: 900 }));
  session.read('src/fares.ts', SOURCE, 19_000);
  session.say('Fixed.', 20_500);
  return session;
}

const MOVERS =
  'CLAUDE_CONFIG_DIR CODEX_HOME COPILOT_HOME GEMINI_CLI_HOME PI_CODING_AGENT_DIR PI_CODING_AGENT_SESSION_DIR QWEN_HOME QWEN_RUNTIME_DIR XDG_DATA_HOME XDG_STATE_HOME';

/** An environment in which every agent's sessions are under `home`. */
export const scratchHome = (home: string) => ({
  ...Object.fromEntries(MOVERS.split(' ').map((name) => [name, ''])),
  HOME: home,
  USERPROFILE: home,
});
