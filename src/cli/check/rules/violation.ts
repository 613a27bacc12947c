export type Rule =
  | 'required-attribute'
  | 'attribute-type'
  | 'enum-value'
  | 'undefined-name'
  | 'misplaced-attribute'
  | 'forbidden-attribute'
  | 'span-name'
  | 'span-kind'
  | 'compacted-false'
  | 'compaction-part'
  | 'metric-unit'
  | 'metric-instrument'
  | 'id-on-metric'
  | 'negative-value'
  | 'timestamp-unit'
  | 'time-range'
  | 'removed-sum'
  | 'item-counts'
  | 'identifier-counts'
  | 'cached-tokens';

export interface Violation {
  readonly rule: Rule;
  readonly message: string;
}
