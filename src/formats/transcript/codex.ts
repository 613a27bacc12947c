import type { TranscriptFormat } from './steps.js';

export const CODEX: TranscriptFormat = {
  name: 'Codex',
  recognises: () => false,
  open() {
    throw new Error('to be written');
  },
  folders: () => [],
};
