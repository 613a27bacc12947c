import { checkAttributes } from './checks/attributes.js';
import { checkNames } from './checks/names.js';
import { checkPart } from './checks/part.js';
import { checkSignals } from './checks/signals.js';
import { loadModel } from './load-model.js';
import { renderReferencePage } from './render/reference-page.js';
import { renderRegistry } from './render/registry.js';
import { renderSemconv } from './render/semconv.js';
import { throwIfAny } from './source-file.js';

/** The content of each generated file, by its path from `root`. Throws a ConventionError, and writes nothing. */
export function generate(root: string): Record<string, string> {
  const model = loadModel(root);
  throwIfAny([
    ...checkNames(model),
    ...checkAttributes(model, root),
    ...checkSignals(model),
    ...checkPart(model, root),
  ]);
  return {
    'src/semconv.ts': renderSemconv(model),
    'src/model/registry.ts': renderRegistry(model),
    'docs/convention.md': renderReferencePage(model),
  };
}
