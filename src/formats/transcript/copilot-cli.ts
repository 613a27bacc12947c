import type { TranscriptFormat } from './steps.js';

export const COPILOT_CLI: TranscriptFormat = {
  name: 'Copilot CLI',
  recognises: () => false,
  open() {
    throw new Error('to be written');
  },
  folders: () => [],
};
