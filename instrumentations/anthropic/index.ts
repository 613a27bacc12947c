import { type Adapter, fieldsOf, type ModuleExports } from '../../src/observer/index.js';
import { watchBodies } from '../shared/client-body.js';
import { watchHelpers } from '../shared/helpers.js';
import { watchCreate } from './watch-create.js';

interface ClientClass {
  readonly prototype: object;
  readonly Messages: { readonly prototype: object };
  readonly Beta: { readonly Messages: { readonly prototype: object } };
}

/** The server does the compacting. The stream, thread and tool-runner helpers all go through `messages.create`. */
export const anthropic: Adapter = {
  name: 'Anthropic SDK',
  modules: ['@anthropic-ai/sdk'],
  // The packages for Bedrock, Vertex and Foundry load this, and share its classes.
  files: ['@anthropic-ai/sdk/client.mjs', '@anthropic-ai/sdk/client.js'],
  oldestVersion: '0.73.0',

  recognizes: (exports) => 'AnthropicError' in exports || ('BaseAnthropic' in exports && 'Anthropic' in exports),

  patch(exports, shared) {
    const { patcher, reporter } = shared;
    const client = clientOf(exports);
    const kit = { ...shared, hasThreads: 'thread' in client.Beta.Messages.prototype };
    for (const { prototype } of [client.Messages, client.Beta.Messages]) {
      patcher.method(prototype, 'create', (_, [body, options]) => watchCreate(kit, fieldsOf(body), fieldsOf(options)));
      watchHelpers(prototype, ['stream', 'toolRunner'], shared);
    }
    // The clients for other clouds share this base class.
    const base = Object.getPrototypeOf(client.prototype);
    // The SDK's own inference span is active only from here on.
    patcher.method(base, 'makeRequest', () => void reporter.noteSending());
    watchBodies(base, shared);
    return undefined;
  },
};

/** It may be handed the default export, a class whose own `Anthropic` is only its base. */
const clientOf = (exports: ModuleExports): ClientClass =>
  ('Beta' in exports ? exports : exports.Anthropic) as ClientClass;
