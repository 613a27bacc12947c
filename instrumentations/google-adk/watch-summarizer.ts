import { type AdapterKit, guard, isFields } from '../../src/observer/index.js';
import { classWith } from './classes.js';
import { summarizing, watchModelClass } from './watch-model.js';

const MODEL_BRAND = Symbol.for('google.adk.baseModel');
/** Compactor, summariser, router, the router's table of models, model. */
const SEARCH_DEPTH = 5;

/** ADK's summariser discards its model's usage, so the classes of the summarisers and models in reach are watched. */
export function watchClassesIn(holder: object, kit: AdapterKit, depth = SEARCH_DEPTH): void {
  const modelClass = MODEL_BRAND in holder && classWith('generateContentAsync', holder);
  const summarizerClass = classWith('summarize', holder);
  // Guarded one by one, since a frozen class is no reason to miss the next.
  if (modelClass) guard(() => watchModelClass(modelClass, kit));
  if (summarizerClass) guard(() => watchSummarizerClass(summarizerClass, kit));

  const isPlain = Object.getPrototypeOf(holder) === Object.prototype;
  const mayHoldModels = depth === SEARCH_DEPTH || modelClass || summarizerClass || isPlain;
  if (!mayHoldModels || depth === 1) return;
  // By descriptor, so that no getter of the host's runs.
  for (const { value } of Object.values(Object.getOwnPropertyDescriptors(holder))) {
    if (isFields(value)) watchClassesIn(value, kit, depth - 1);
  }
}

export function watchSummarizerClass(prototype: object, kit: AdapterKit): void {
  kit.patcher.method<object>(prototype, 'summarize', (summarizer) => {
    const work = summarizing.getStore();
    if (!work) return undefined;
    work.type ??= summarizer.constructor.name || undefined;
    watchClassesIn(summarizer, kit);
    return {
      returned: () => {
        work.failure = undefined;
      },
      threw: (error) => {
        work.failure = { error };
      },
    };
  });
}
