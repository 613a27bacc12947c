// All that an adapter imports from the core.
export { AsyncSlot } from '../async-slot.js';
export { isLangChainSummary, noteSummaryHeading } from '../formats/langchain.js';
export { readItem } from '../formats/read-item.js';
export { compactionIn } from '../formats/vercel-ai.js';
export { guard } from '../guard.js';
export { type History, historyOf, itemsOf, readItems } from '../items/history.js';
export { asSummary, type Item, type ItemReader, type Part } from '../items/item.js';
export { readUsage } from '../items/read-usage.js';
export { type Fields, fieldsOf, isFields, listOf, numberOf, stringOf } from '../items/values.js';
export { type CallObserver, observeCall, observeIterator, type Scope } from '../patching/observe.js';
export type { Patcher } from '../patching/patcher.js';
export type { Adapter, AdapterKit, ModuleExports } from './adapter.js';
export type * from './reporter.js';
