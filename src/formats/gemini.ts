// Gemini's contents, in the SDK's camel case or the snake case that the API also takes.

import { type Fields, isFields } from '../base/values.js';
import type { Part } from '../model/item.js';
import {
  type ContentReader,
  joined,
  mediaPart,
  NOT_SENT,
  type Reading,
  ROLES,
  reasoningPart,
  textPart,
  toolCall,
  toolResult,
} from './parts.js';

const CODE_TOOL = 'code_execution';
/** ADK sends what another agent said or did as a user's message, behind a part with just these words. */
const RETOLD = 'For context:';

export function readGeminiContent(content: Fields, readContent: ContentReader): Reading | undefined {
  const { parts } = content;
  if (!Array.isArray(parts)) return undefined;
  const role = ROLES.get(content.role ?? 'user');
  if (!role || parts.length === 0) return role && NOT_SENT;
  const isNote = role === 'user' && parts.length > 1 && parts[0]?.text === RETOLD;
  return { role, parts: readContent(parts), isNote };
}

export function readGeminiPart(part: Fields, readContent: ContentReader): Part | undefined {
  const call = part.functionCall ?? part.function_call;
  if (isFields(call)) return toolCall(call.id, call.name, call.args);
  const response = part.functionResponse ?? part.function_response;
  if (isFields(response)) {
    const files = response.parts ? joined(readContent(response.parts)).blob : undefined;
    return toolResult(response.id, response.name, response.response, files);
  }

  const signature = part.thoughtSignature ?? part.thought_signature;
  if (typeof part.text === 'string')
    return part.thought || (signature && !part.text) ? reasoningPart(part.text, signature) : textPart(part.text);
  const file = part.inlineData ?? part.inline_data ?? part.fileData ?? part.file_data;
  if (isFields(file)) return mediaPart(file);
  return readServerTool(part) ?? (signature || part.thought ? reasoningPart('', signature) : undefined);
}

function readServerTool(part: Fields): Part | undefined {
  const call = part.toolCall ?? part.tool_call;
  if (isFields(call)) return toolCall(call.id, call.toolType ?? call.tool_type, call.args);
  const response = part.toolResponse ?? part.tool_response;
  if (isFields(response)) return toolResult(response.id, response.toolType ?? response.tool_type, response.response);
  const code = part.executableCode ?? part.executable_code;
  if (isFields(code)) return toolCall(code.id, CODE_TOOL, code.code);
  const result = part.codeExecutionResult ?? part.code_execution_result;
  return isFields(result) ? toolResult(result.id, CODE_TOOL, result.output) : undefined;
}
