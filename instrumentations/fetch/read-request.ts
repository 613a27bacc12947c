import { fieldsOf } from '../../src/adapter/index.js';
import type { Endpoint, WireRequest } from '../../src/formats/wire/index.js';
import { parseJson } from '../../src/formats/wire/wire-format.js';

export function readRequest({ format, model }: Endpoint, text: string): WireRequest | undefined {
  const request = format.readRequest(fieldsOf(parseJson(text)));
  return request && { ...request, model: request.model ?? model };
}
