import { say } from '../terminal.js';
import { lastLine, type Way } from './last-line.js';
import { recordUnfinished } from './unfinished.js';

/** Completes a run's recording, and says what it saw. It never rejects. */
export async function endRun(folder: string, dir: string, way: Way): Promise<void> {
  try {
    await recordUnfinished(folder, dir);
    say(await lastLine(folder, dir, way));
  } catch (error) {
    say(`The recording in ${folder} cannot be read: ${(error as Error).message}`);
  }
}
