import type { TranscriptFormat } from './steps.js';

export const QWEN_CODE: TranscriptFormat = {
  name: 'Qwen Code',
  recognises: () => false,
  open() {
    throw new Error('to be written');
  },
  folders: () => [],
};
