import type { Fields } from '../../base/values.js';
import { isClaudeCodeSessionNote } from '../../formats/transcript/claude-code-rows.js';
import { TRANSCRIPT_FORMATS } from '../../formats/transcript/index.js';
import { isRequest } from './layout.js';
import { fieldsOf, listOf } from './values.js';

/** The export requests in a document: itself, a list of them, or what the APIs of Jaeger (v3) and Tempo wrap. */
export function requestsIn(document: unknown): Fields[] | undefined {
  if (Array.isArray(document)) return document.some(isRequest) ? listOf(document) : undefined;
  const fields = fieldsOf(document);
  // Protobuf's JSON leaves out an empty list.
  if (Object.keys(fields).length === 0) return [];
  const request = [fields, fields.result, fields.trace, { resourceSpans: fields.batches }].find(isRequest);
  return request ? [fieldsOf(request)] : undefined;
}

export interface OtherKind {
  /** Why it is not OTLP. */
  readonly cause: string;
  /** It may hold compactions that cannot be read. */
  readonly isTelemetry: boolean;
}

export function otherKindOf(document: unknown): OtherKind {
  const telemetry = describeTelemetry(document);
  return { cause: telemetry ?? describeOther(firstFieldsOf(document)), isTelemetry: telemetry !== undefined };
}

function describeOther(fields: Fields): string {
  if ('compactionId' in fields) return 'it is an archive entry, not telemetry. Read it with "otel-compaction search"';
  const isTranscript =
    isClaudeCodeSessionNote(fields) || TRANSCRIPT_FORMATS.some((format) => format.recognises(fields));
  return isTranscript ? 'it is a transcript, not telemetry. Read it with "otel-compaction import"' : NOT_OTLP;
}

const NOT_OTLP = 'it is JSON, but not OTLP: it has no list named resourceSpans, resourceLogs or resourceMetrics';

const firstFieldsOf = (document: unknown): Fields => listOf(document)[0] ?? fieldsOf(document);

function describeTelemetry(document: unknown): string | undefined {
  const fields = firstFieldsOf(document);
  const keys = Object.keys(fields);
  if ('processes' in (listOf(fields.data)[0] ?? fields)) {
    return "it is Jaeger's own JSON, not OTLP. Jaeger gives OTLP JSON at /api/v3/traces";
  }
  if ('traceId' in fields && 'id' in fields) return 'it is Zipkin JSON, not OTLP. Export with an OTLP exporter';
  if (keys.some((key) => /^resource_(?:spans|logs|metrics)$/.test(key))) {
    return 'its field names are in snake_case, and OTLP JSON has them in lowerCamelCase, such as resourceSpans';
  }
  return keys.some((key) => /^(?:resource|scope|instrumentationLibrary)(?:Spans|Logs|Metrics)$/.test(key))
    ? NOT_OTLP
    : undefined;
}

/** Text has none of the first control characters, and protobuf has them in its first bytes. */
export const isBinary = (start: string): boolean => [...start].some((character) => character < '\t');

export const BINARY =
  "it is binary, not JSON. If it is OTLP protobuf, export JSON (the file exporter's format: json); if it is compressed, only gzip is read";
