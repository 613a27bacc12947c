import type { AttributeType, RequirementLevel } from '../../src/model/definitions.js';
import type { Attribute, Event, Group, Manifest, Member, Metric, PartSchema, Reference, Span } from './shapes.js';
import { type Located, locateEach } from './source-file.js';

export const NAMESPACE = 'gen_ai.compaction.';

export interface Model {
  readonly manifest: Manifest;
  readonly ownAttributes: readonly Located<Attribute>[];
  readonly upstreamAttributes: readonly Located<Attribute>[];
  readonly groups: readonly Located<Group>[];
  readonly span: Located<Span>;
  readonly metrics: readonly Located<Metric>[];
  readonly events: readonly Located<Event>[];
  readonly part: Located<PartSchema>;
}

/** A signal or a group. */
export type AttributeHolder = Located<{ attributes: Reference[] }>;

/** One attribute as one signal carries it. */
export interface AttributeUse {
  readonly key: string;
  readonly level: RequirementLevel;
  readonly condition?: string;
  readonly fixedValue?: string;
}

export function allAttributes(model: Model): Located<Attribute>[] {
  return [...model.ownAttributes, ...model.upstreamAttributes];
}

export function findAttribute(model: Model, key: string): Located<Attribute> | undefined {
  return allAttributes(model).find((attribute) => attribute.key === key);
}

export function membersOf({ type, at }: Located<Attribute>): Located<Member>[] {
  return typeof type === 'string' ? [] : locateEach(type.members, at, 'type', 'members');
}

export function valuesOf(attribute: Located<Attribute>): string[] {
  return membersOf(attribute).map((member) => member.value);
}

export function valueTypeOf({ type }: Attribute): AttributeType {
  return typeof type === 'string' ? type : 'string';
}

export function isEnum({ type }: Attribute): boolean {
  return typeof type !== 'string';
}

export function isOpen(attribute: Attribute): boolean {
  return attribute.annotations?.otel_compaction?.open === true;
}

export function referencesOf({ attributes, at }: AttributeHolder): Located<Reference>[] {
  return locateEach(attributes, at, 'attributes');
}

/** The attributes of a signal, with its groups expanded. Groups do not nest. */
export function usesOf(model: Model, signal: AttributeHolder): Located<AttributeUse>[] {
  return referencesOf(signal)
    .flatMap((reference) => {
      const group = model.groups.find(({ id }) => id === reference.ref_group);
      return group ? referencesOf(group) : [reference];
    })
    .flatMap(({ ref, requirement_level: requirement, annotations, at }) => {
      if (!ref || !requirement) return [];
      const [level, condition] = typeof requirement === 'string' ? [requirement] : Object.entries(requirement).flat();
      const fixedValue = annotations?.otel_compaction?.value;
      return [{ key: ref, level: level as RequirementLevel, condition, fixedValue, at }];
    });
}
