import { chatCompletions, responses } from '../../src/formats/wire/index.js';
import type { Adapter, ModuleExports } from '../../src/observer/index.js';
import { watchBodies } from '../shared/client-body.js';
import { planTurn } from '../shared/client-call.js';
import { watchHelpers } from '../shared/helpers.js';
import { patchClient } from './client.js';
import { planCompact } from './compact.js';

interface Class {
  readonly prototype: object;
}

interface ClientClass extends Class {
  readonly Responses: Class;
  readonly Chat: { readonly Completions: Class };
  readonly Beta?: { readonly Responses?: Class };
}

const ORIGIN = { framework: 'openai' } as const;

/** The provider compacts on request, in `responses.compact`, or inside a reply of `responses.create`. */
export const openai: Adapter = {
  name: 'OpenAI',
  modules: ['openai'],
  // The clients for Azure and Bedrock extend the class in here.
  files: ['openai/client.mjs', 'openai/client.js'],
  oldestVersion: '6.10.0',

  // Other packages export an `OpenAI` too.
  recognizes: (exports) => 'Chat' in Object(clientOf(exports)),

  patch(exports, kit) {
    const { prototype, Responses, Chat, Beta } = clientOf(exports);
    const patchEndpoint = patchClient(prototype, kit);
    watchBodies(prototype, kit);
    // The helpers, such as `parse`, `stream` and `runTools`, all go through `create`.
    for (const endpoint of Beta?.Responses ? [Responses, Beta.Responses] : [Responses]) {
      patchEndpoint(endpoint.prototype, 'create', (body) => planTurn(kit.reporter, responses, body, ORIGIN));
      watchHelpers(endpoint.prototype, ['stream'], kit);
      if ('compact' in endpoint.prototype) patchEndpoint(endpoint.prototype, 'compact', planCompact);
    }
    patchEndpoint(Chat.Completions.prototype, 'create', (body) =>
      planTurn(kit.reporter, chatCompletions, body, ORIGIN),
    );
    watchHelpers(Chat.Completions.prototype, ['stream', 'runTools'], kit);
    return undefined;
  },
};

/** The ESM namespace, the CommonJS export, the class itself and its subclasses all have it under this name. */
const clientOf = (exports: ModuleExports): ClientClass =>
  exports.OpenAI ?? Object(exports.AzureOpenAI ?? exports.BedrockOpenAI).OpenAI;
