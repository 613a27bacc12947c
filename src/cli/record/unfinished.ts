import { setTimeout as sleep } from 'node:timers/promises';
import { draftsIn, writeNote } from './run-folder.js';

/** On Ctrl-C a wrapper such as `npm` may end just before the app does. */
const WAITS = 20;
const WAIT_MS = 50;

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH';
  }
}

/** Records the compactions that their process did not live to report. One that is still running will do so itself. */
export async function recordUnfinished(folder: string): Promise<void> {
  for (let waits = 0; waits < WAITS && draftsIn(folder).some(({ pid }) => isRunning(pid)); waits++)
    await sleep(WAIT_MS);
  for (const draft of draftsIn(folder)) {
    try {
      if (!isRunning(draft.pid)) draft.adopt();
    } catch (error) {
      writeNote(folder, 'unwritten', (error as NodeJS.ErrnoException).code ?? '');
    }
  }
}
