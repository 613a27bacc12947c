// Vercel's AI Gateway, which the `ai` package calls for a model that is named by a string. It takes and gives that package's
// own shapes.

import { modelReply } from '../vercel-ai-reply.js';
import { editsAllowedIn, readModelRequest } from '../vercel-ai-request.js';
import type { WireFormat } from './wire-format.js';

export const gateway: WireFormat = {
  ...modelReply,
  path: /\/language-model$/,
  listField: 'prompt',
  modelHeader: 'ai-language-model-id',
  readRequest: (body) => (Array.isArray(body.prompt) ? readModelRequest(body) : undefined),
  readReply: (body) => (body.error ? 'failed' : Array.isArray(body.content) ? modelReply.readReply(body) : undefined),
  editsAllowedIn,
};
