export type ScalarType = 'string' | 'int' | 'double' | 'boolean';
export type AttributeType = ScalarType | `${ScalarType}[]` | 'any';
export type RequirementLevel = 'required' | 'conditionally_required' | 'recommended' | 'opt_in';

export interface AttributeDefinition {
  readonly type: AttributeType;
  /** The values of an enum. */
  readonly members?: readonly string[];
  /** The enum also takes values that it does not list. */
  readonly open?: boolean;
  /** For a member that not every signal may carry, the signals that may. */
  readonly onlyOn?: Readonly<Record<string, readonly string[]>>;
  /** Its values are unbounded, so it would give a metric one series each. */
  readonly identifier?: boolean;
}

export interface SignalDefinition {
  readonly name: string;
  readonly attributes: Readonly<Record<string, RequirementLevel>>;
  /** Attributes that have one possible value on this signal. */
  readonly fixedValues?: Readonly<Record<string, string>>;
}

export interface SpanDefinition extends SignalDefinition {
  /** The span's name is the values of these, joined by spaces, leaving out the absent ones. */
  readonly nameAttributes: readonly string[];
  /** Names, or namespaces written as `namespace.*`. */
  readonly forbiddenAttributes: readonly string[];
}

export interface MetricDefinition extends SignalDefinition {
  readonly instrument: 'counter' | 'updowncounter' | 'gauge' | 'histogram';
  readonly unit: string;
}

export interface Registry {
  /** The prefix of every name that the convention owns, with its final dot. */
  readonly namespace: string;
  readonly attributes: Readonly<Record<string, AttributeDefinition>>;
  readonly span: SpanDefinition;
  readonly metrics: readonly MetricDefinition[];
  readonly events: readonly SignalDefinition[];
}
