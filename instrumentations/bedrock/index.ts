import { asItIsNow } from '../../src/formats/snapshot.js';
import { bedrockConverse } from '../../src/formats/wire/index.js';
import {
  type Adapter,
  type CallObserver,
  fieldsOf,
  guard,
  isFields,
  type ModelCall,
  observeIterator,
  type Patcher,
} from '../../src/observer/index.js';
import { endCall, isWanted } from '../fetch/wire-call.js';

const COMMANDS = ['ConverseCommand', 'ConverseStreamCommand'];

/** It never compacts. It is watched because its requests go over `node:http2`. */
export const bedrock: Adapter = {
  name: 'Amazon Bedrock Runtime',
  modules: ['@aws-sdk/client-bedrock-runtime'],
  oldestVersion: '3.0.0',
  recognizes: (exports) => 'BedrockRuntimeClient' in exports,

  patch(exports, { patcher, reporter }) {
    // A bundler renames classes, and a command may come from another copy of the package than the client.
    const isConverse = (command: unknown): boolean =>
      COMMANDS.some((name) => {
        const type = exports[name];
        return (typeof type === 'function' && command instanceof type) || fieldsOf(command).constructor.name === name;
      });

    const { prototype } = exports.BedrockRuntimeClient as { prototype: object };
    patcher.method(prototype, 'send', (_, args) => {
      if (!isConverse(args[0]) || !isWanted(reporter, 'wire')) return undefined;
      const input = fieldsOf(fieldsOf(args[0]).input);
      const request = bedrockConverse.readRequest({ ...input, messages: asItIsNow(input.messages) });
      return request && observeSend(reporter.modelCall({ ...request, layer: 'wire' }), args, patcher);
    });
    return undefined;
  },
};

function observeSend(call: ModelCall, args: readonly unknown[], patcher: Patcher): CallObserver {
  const threw = (error: unknown): void => call.failed(error);
  const returned = (output: unknown): void => {
    const { stream } = fieldsOf(output);
    if (isFields(stream)) watchEvents(stream, call, patcher);
    else endCall(call, bedrockConverse.readReply(fieldsOf(output)));
  };
  const position = args.findIndex((argument) => typeof argument === 'function');
  if (position < 0) return { scope: call, returned, threw };

  const callback = args[position] as (...results: unknown[]) => unknown;
  const watched = (...results: unknown[]): unknown => {
    guard(() => (results[0] ? threw(results[0]) : returned(results[1])));
    return callback(...results);
  };
  // No scope: the app's callback would run in it.
  return { args: args.with(position, watched), threw };
}

function watchEvents(stream: object, call: ModelCall, patcher: Patcher): void {
  const assembler = bedrockConverse.assembler();
  let hasEnded = false;
  const end = (outcome = assembler.outcome() ?? {}): void => {
    if (!hasEnded) endCall(call, outcome);
    hasEnded = true;
  };
  patcher.method<unknown, [], AsyncIterator<unknown>>(stream, Symbol.asyncIterator, () => ({
    wrapResult: (events) =>
      observeIterator(events, {
        yielded: (event) => assembler.add(fieldsOf(event)) && end(),
        ended: () => end(),
        threw: () => end('failed'),
      }),
  }));
}
