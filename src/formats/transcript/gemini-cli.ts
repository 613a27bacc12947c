import type { TranscriptFormat } from './steps.js';

export const GEMINI_CLI: TranscriptFormat = {
  name: 'Gemini CLI',
  recognises: () => false,
  open() {
    throw new Error('to be written');
  },
  folders: () => [],
};
