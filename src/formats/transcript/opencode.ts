import type { TranscriptFormat } from './steps.js';

export const OPENCODE: TranscriptFormat = {
  name: 'opencode',
  recognises: () => false,
  open() {
    throw new Error('to be written');
  },
  folders: () => [],
};
