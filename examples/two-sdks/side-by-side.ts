import type { AttributeValue } from '@opentelemetry/api';
import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import { ATTR_GEN_AI_COMPACTION_ARCHIVE_REF, ATTR_GEN_AI_COMPACTION_ID } from 'otel-compaction/semconv';

const NAMESPACE = ATTR_GEN_AI_COMPACTION_ID.replace(/id$/, '');

function cell(name: string, value: AttributeValue | undefined): string {
  if (value === undefined) return '-';
  return name.endsWith('_timestamp') ? new Date(Number(value) * 1000).toISOString() : String(value);
}

/** A column for each span, and a row for each attribute that has something to say. */
export function sideBySide(spans: readonly ReadableSpan[]): string {
  const names = [...new Set(spans.flatMap((span) => Object.keys(span.attributes)))]
    .filter((name) => name !== ATTR_GEN_AI_COMPACTION_ID && name !== ATTR_GEN_AI_COMPACTION_ARCHIVE_REF)
    .filter((name) => spans.some((span) => span.attributes[name]));
  const rows = [
    ['span', ...spans.map((span) => span.name)],
    ...names.map((name) => [name.replace(NAMESPACE, ''), ...spans.map((span) => cell(name, span.attributes[name]))]),
  ];
  const widthOf = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows
    .map((row) =>
      row
        .map((text, column) => text.padEnd(widthOf(column)))
        .join('   ')
        .trimEnd(),
    )
    .join('\n');
}
