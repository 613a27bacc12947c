import type { Fields } from '../../src/observer/index.js';
import type { Options } from './sdk.js';

/** What this adapter needs of Node. It is handed down, since no adapter may import it. */
export interface Runtime {
  /** Whether the SDK has started its program, seen by us or not. */
  hasStartedProgram(): boolean;
  /** The folder in which a program that is started now, with these options, keeps its transcripts. */
  transcriptFolder(options: Options): string;
  /** The path of a session's transcript, or of its sub-agent's, once the session has one. */
  findTranscript(folder: string, sessionId: string, agentId?: string): Promise<string | undefined>;
  /** The whole rows from a byte offset on. */
  readRows(path: string, from: number): AsyncIterable<{ row: Fields; start: number; end: number }>;
  /** Returns how to take it back. */
  onExit(listener: () => void): () => void;
}
