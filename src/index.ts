export { type FileArchive, fileArchive } from './archive/file/file-archive.js';
export type { FileArchiveOptions } from './archive/file/options.js';
export type { RecallOptions } from './archive/recall.js';
export type {
  Archive,
  ArchivedItem,
  ArchiveEntry,
  ArchiveHit,
  ArchiveScope,
  ArchiveSearch,
  WriteOptions,
} from './archive/types.js';
export type { CaptureContent, CompactionInstrumentationConfig } from './config.js';
export type {
  CompactionStep,
  DecisionOptions,
  OpenCompaction,
  SummarizerUsage,
  TraceCompactionOptions,
} from './hand-written/types.js';
export { CompactionInstrumentation } from './instrumentation.js';
export type { CompactionRecord, CompactionStart } from './record.js';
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
} from './semconv.js';
