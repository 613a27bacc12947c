export type {
  Archive,
  ArchivedItem,
  ArchiveEntry,
  ArchiveHit,
  ArchiveScope,
  ArchiveSearch,
  ContextItem,
  ContextLeft,
  WriteOptions,
} from '../model/archive.js';
export type { CaptureContent, CompactionInstrumentationConfig } from '../model/config.js';
export type { CompactionRecord, CompactionStart } from '../model/record.js';
export type {
  CompactionStep,
  DecisionOptions,
  OpenCompaction,
  SummarizerUsage,
  TraceCompactionOptions,
} from '../observer/hand-written/types.js';
export type { RecallOptions } from '../observer/recall.js';
export type {
  CompactionEffect,
  CompactionFramework,
  CompactionItemType,
  CompactionOutcome,
  CompactionPart,
  CompactionSkipReason,
  CompactionStrategy,
  CompactionTokensSource,
  CompactionTrigger,
  CompactionWarning,
} from '../semconv.js';
export { type FileArchive, fileArchive } from './archive/file-archive.js';
export type { FileArchiveOptions } from './archive/options.js';
export { CompactionInstrumentation } from './instrumentation.js';
