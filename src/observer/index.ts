// All that an adapter imports from the core.
export { AsyncSlot } from '../base/async-slot.js';
export { guard } from '../base/guard.js';
export { type Fields, fieldsOf, isFields, listOf, numberOf, stringOf } from '../base/values.js';
export { historyOf, itemsOf, readItems } from '../formats/history.js';
export { isLangChainSummary, noteSummaryHeading } from '../formats/langchain.js';
export { readItem } from '../formats/read-item.js';
export { readUsage } from '../formats/read-usage.js';
export { ClaudeCodeTranscript } from '../formats/transcript/claude-code.js';
export type { Context } from '../formats/transcript/context.js';
export type { CallStep, CompactionStep, Step } from '../formats/transcript/steps.js';
export { compactionIn } from '../formats/vercel-ai.js';
export type { History } from '../model/item.js';
export { asSummary, type Item, type ItemReader, type Part } from '../model/item.js';
export type * from '../model/observation.js';
export type { Adapter, AdapterKit, ModuleExports } from './adapter.js';
export { type CallObserver, observeCall, observeIterator, type Scope } from './patching/observe.js';
export type { Patcher } from './patching/patcher.js';
export type * from './reporter.js';
