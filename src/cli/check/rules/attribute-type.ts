import type { AttributeType, ScalarType } from '../../../model/definitions.js';

const SCALAR_TESTS: Record<ScalarType, (value: unknown) => boolean> = {
  string: (value) => typeof value === 'string',
  int: (value) => Number.isInteger(value),
  // JavaScript exports a whole double as an int, so either is a double.
  double: (value) => Number.isFinite(value),
  boolean: (value) => typeof value === 'boolean',
};

export function hasType(value: unknown, type: AttributeType): boolean {
  if (type === 'any') return true;
  const isScalar = SCALAR_TESTS[type.replace('[]', '') as ScalarType];
  return type.endsWith('[]') ? Array.isArray(value) && value.every(isScalar) : isScalar(value);
}
