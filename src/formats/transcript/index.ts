import { CLAUDE_CODE } from './claude-code.js';
import { CODEX } from './codex.js';
import { COPILOT_CLI } from './copilot-cli.js';
import { GEMINI_CLI } from './gemini-cli.js';
import { OPENCODE } from './opencode.js';
import { PI } from './pi.js';
import { QWEN_CODE } from './qwen-code.js';
import type { TranscriptFormat } from './steps.js';

export const TRANSCRIPT_FORMATS: readonly TranscriptFormat[] = [
  CLAUDE_CODE,
  CODEX,
  COPILOT_CLI,
  GEMINI_CLI,
  OPENCODE,
  PI,
  QWEN_CODE,
];
