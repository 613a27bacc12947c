// The files of the Claude Agent SDK's program, for its adapter.

import { createReadStream } from 'node:fs';
import { access, readdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Runtime } from '../../instrumentations/claude-agent-sdk/runtime.js';
import { guard } from '../base/guard.js';
import { parseJson } from '../base/json.js';
import { type Fields, fieldsOf } from '../base/values.js';

const LINE_BREAK = 0x0a;
/** Most of a transcript's bytes are rows outside the conversation, such as copies of requests. */
const IN_CONVERSATION = '"parentUuid"';
/** The SDK sets this variable for each query. A process that its program started has it from the start. */
const INHERITED_VERSION = process.env.CLAUDE_AGENT_SDK_VERSION;

const exitListeners = new Set<() => void>();
function onExit(): void {
  for (const listener of exitListeners) guard(listener);
}

function parse(line: Buffer): Fields | undefined {
  const row = line.includes(IN_CONVERSATION) ? parseJson(line.toString()) : undefined;
  return row === undefined ? undefined : fieldsOf(row);
}

export const claudeRuntime: Runtime = {
  hasStartedProgram: () => process.env.CLAUDE_AGENT_SDK_VERSION !== INHERITED_VERSION,

  transcriptFolder({ cwd = '.', env = process.env }) {
    const home = (process.platform === 'win32' ? env.USERPROFILE : env.HOME) || homedir();
    return resolve(cwd, env.CLAUDE_CONFIG_DIR || join(home, '.claude'), 'projects');
  },

  // A project's folder is named by rules that change, and a resumed session may be in another's. A session's id is unique.
  async findTranscript(folder, sessionId, agentId) {
    for (const project of await readdir(folder).catch(() => [])) {
      const session = join(folder, project, sessionId);
      const path = agentId ? join(session, 'subagents', `agent-${agentId}.jsonl`) : `${session}.jsonl`;
      if (
        await access(path).then(
          () => true,
          () => false,
        )
      )
        return path;
    }
    return undefined;
  },

  async *readRows(path, from) {
    let [start, pieces]: [number, Buffer[]] = [from, []];
    for await (let chunk of createReadStream(path, { start: from }) as AsyncIterable<Buffer>) {
      for (let length = chunk.indexOf(LINE_BREAK) + 1; length > 0; length = chunk.indexOf(LINE_BREAK) + 1) {
        const line = Buffer.concat([...pieces, chunk.subarray(0, length)]);
        const row = parse(line);
        if (row) yield { row, start, end: start + line.length };
        [start, pieces, chunk] = [start + line.length, [], chunk.subarray(length)];
      }
      pieces.push(chunk);
    }
  },

  onExit(listener) {
    if (exitListeners.size === 0) process.prependListener('exit', onExit);
    exitListeners.add(listener);
    return () => {
      if (exitListeners.delete(listener) && exitListeners.size === 0) process.off('exit', onExit);
    };
  },
};
