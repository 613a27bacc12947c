import { json } from 'node:stream/consumers';
import { fieldsOf } from '../../base/values.js';
import { UserError } from '../command.js';

/**
 * What Claude Code tells a hook on standard input. It runs `SessionStart` after a compaction but before it writes that
 * to the transcript, and does not give it the summary.
 */
export async function readHookInput(): Promise<{ path: string; isCompacting: boolean }> {
  const input = process.stdin.isTTY ? undefined : await json(process.stdin).catch(() => undefined);
  const { transcript_path: path, source } = fieldsOf(input);
  if (typeof path !== 'string')
    throw new UserError('--hook needs the JSON of a Claude Code hook on standard input, with its transcript_path.');
  return { path, isCompacting: source === 'compact' };
}
