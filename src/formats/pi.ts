// The messages of the pi agent that are its own. Its user and assistant messages are in Chat's envelope.

import type { Fields } from '../base/values.js';
import {
  type BlockReader,
  type ContentReader,
  joined,
  NOT_SENT,
  type Reading,
  resultOfParts,
  summaryPart,
  textPart,
  toolCall,
} from './parts.js';
import { withoutPiWrapper } from './summary-wrappers.js';

export const PI_BLOCKS: Record<string, BlockReader> = {
  toolCall: (block) => toolCall(block.id, block.name, block.arguments),
};

export function readPiMessage(message: Fields, readContent: ContentReader): Reading | undefined {
  switch (message.role) {
    case 'toolResult':
      return {
        role: 'tool',
        parts: [resultOfParts(message.toolCallId, message.toolName, readContent(message.content))],
      };
    // pi sends the rest as the user's.
    case 'compactionSummary': {
      const part = summaryPart(message.summary);
      return { role: 'user', parts: [{ ...part, written: withoutPiWrapper(part.text) }] };
    }
    case 'branchSummary':
      return { role: 'user', parts: [summaryPart(message.summary)] };
    case 'bashExecution':
      if (message.excludeFromContext) return NOT_SENT;
      return { role: 'user', parts: [joined([textPart(message.command), textPart(message.output)])], isNote: true };
    case 'custom':
      return 'customType' in message ? { role: 'user', parts: readContent(message.content), isNote: true } : undefined;
    default:
      return undefined;
  }
}
