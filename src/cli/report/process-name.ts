import type { Attributes } from '../otlp/signals.js';

/** The resource attributes that tell one process from another. */
export const IDENTITY = [
  'service.instance.id',
  'faas.instance',
  'container.id',
  'k8s.pod.uid',
  'host.name',
  'process.pid',
];

const names = new WeakMap<Attributes, string>();

/** `undefined` where the resource does not say. The signals of one batch share the string. */
export function processOf(resource: Attributes): string | undefined {
  if (!names.has(resource)) {
    const values = IDENTITY.map((key) => resource[key]);
    names.set(resource, values.some((value) => value !== undefined) ? JSON.stringify(values) : '');
  }
  return names.get(resource) || undefined;
}
