import type { Fields } from '../../base/values.js';
import { fieldsOf, isFields, listOf } from './values.js';

/** The names of the lists at each of a request's three levels. Grafana's export still has those of OTLP before 0.15. */
export const LAYOUTS = {
  spans: [['resourceSpans'], ['scopeSpans', 'instrumentationLibrarySpans'], ['spans']],
  logs: [['resourceLogs'], ['scopeLogs', 'instrumentationLibraryLogs'], ['logRecords', 'logs']],
  metrics: [['resourceMetrics'], ['scopeMetrics', 'instrumentationLibraryMetrics'], ['metrics']],
} as const;

type Names = readonly string[];

const REQUEST_LISTS: Names = Object.values(LAYOUTS).flatMap(([resources]) => resources);
/** What a resource or a scope may have with no telemetry in it. */
const HEADINGS = ['resource', 'scope', 'instrumentationLibrary', 'schemaUrl'];
const VALUE_FIELD = /^(?:string|bool|int|double|array|kvlist|bytes)Value$/;

const isEmpty = (value: unknown): boolean =>
  value === undefined || value === null || (typeof value === 'object' && Object.keys(value).length === 0);

/** Only the first that has anything: while the names changed, emitters could send the same list under both. */
const listNamed = (fields: Fields, names: Names): unknown =>
  names.map((name) => fields[name]).find((list) => !isEmpty(list));

export const childrenOf = (fields: Fields, names: Names): Fields[] => listOf(listNamed(fields, names));

export const isRequest = (value: unknown): boolean =>
  REQUEST_LISTS.some((name) => Array.isArray(fieldsOf(value)[name]));

function isAttribute(attribute: unknown): boolean {
  const { key, value } = fieldsOf(attribute);
  return (
    typeof key === 'string' && (isEmpty(value) || Object.keys(fieldsOf(value)).some((name) => VALUE_FIELD.test(name)))
  );
}

function isReadableAt(value: unknown, [names, ...below]: readonly Names[]): boolean {
  if (!isFields(value)) return false;
  if (!names)
    return isEmpty(value.attributes) || (Array.isArray(value.attributes) && value.attributes.some(isAttribute));
  const list = listNamed(value, names);
  if (list !== undefined) return Array.isArray(list) && list.every((child) => isReadableAt(child, below));
  return Object.entries(value).every(([name, field]) => HEADINGS.includes(name) || isEmpty(field));
}

/** Whether all its telemetry is where OTLP puts it. Any other would be passed over, and look like none. */
export function isReadable(request: Fields): boolean {
  const present = Object.values(LAYOUTS).filter(([resources]) => listNamed(request, resources) !== undefined);
  if (present.length === 0) return isRequest(request) || isEmpty(request);
  return present.every((levels) => isReadableAt(request, levels));
}
