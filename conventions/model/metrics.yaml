file_format: definition/2
attribute_groups:
  - id: gen_ai.compaction.metric_attributes
    visibility: internal
    attributes:
      - ref: gen_ai.compaction.framework
        requirement_level: recommended
      - ref: gen_ai.compaction.trigger
        requirement_level: recommended
      - ref: gen_ai.compaction.strategy
        requirement_level: recommended
      - ref: gen_ai.compaction.effect
        requirement_level: recommended

metrics:
  - name: gen_ai.compaction.evaluations
    instrument: counter
    unit: "{evaluation}"
    brief: The number of decisions on whether to compact.
    note: >
      Every decision counts, the declined ones too, so this is the denominator of a compaction rate. An inferred
      compaction counts as `applied` and is marked. Leave those out of a rate: nobody saw their declined decisions.
    stability: development
    attributes:
      - ref: gen_ai.compaction.inferred
        requirement_level:
          conditionally_required: If the compaction was inferred.
      - ref: gen_ai.compaction.outcome
        requirement_level: required
      - ref_group: gen_ai.compaction.metric_attributes

  - name: gen_ai.compaction.duration
    instrument: histogram
    unit: s
    brief: The time that a compaction took.
    note: Truncation takes about a millisecond and a summarizer can take minutes, so the buckets cover both.
    stability: development
    annotations:
      otel_compaction:
        bucket_boundaries: [0.001, 0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 40, 80, 160, 320]
    attributes:
      - ref: gen_ai.compaction.outcome
        requirement_level: required
      - ref_group: gen_ai.compaction.metric_attributes

  - name: gen_ai.compaction.tokens_before
    instrument: histogram
    unit: "{token}"
    brief: The size of the context before a compaction.
    stability: development
    annotations:
      otel_compaction:
        bucket_boundaries: [250, 500, 1000, 2000, 4000, 8000, 16000, 32000, 64000, 128000, 256000, 512000, 1024000]
    attributes:
      - ref_group: gen_ai.compaction.metric_attributes

  - name: gen_ai.compaction.tokens_after
    instrument: histogram
    unit: "{token}"
    brief: The size of the context after a compaction.
    stability: development
    annotations:
      otel_compaction:
        bucket_boundaries: [250, 500, 1000, 2000, 4000, 8000, 16000, 32000, 64000, 128000, 256000, 512000, 1024000]
    attributes:
      - ref_group: gen_ai.compaction.metric_attributes

  - name: gen_ai.compaction.removed_items
    instrument: counter
    unit: "{item}"
    brief: The number of items that compactions removed from the context.
    stability: development
    attributes:
      - ref: gen_ai.compaction.item_type
        requirement_level:
          conditionally_required: If the types of the removed items are known.
      - ref_group: gen_ai.compaction.metric_attributes

  - name: gen_ai.compaction.warnings
    instrument: counter
    unit: "{warning}"
    brief: The number of things that went wrong in compactions.
    stability: development
    attributes:
      - ref: gen_ai.compaction.warning
        requirement_level: required
      - ref_group: gen_ai.compaction.metric_attributes

  - name: gen_ai.compaction.misses
    instrument: counter
    unit: "{miss}"
    brief: The number of times that an agent needed something that a compaction had removed.
    note: It is a lower bound, since most forgetting leaves no trace in the agent's tool calls.
    stability: development
    attributes:
      - ref: gen_ai.compaction.miss_type
        requirement_level: required

  - name: gen_ai.compaction.identifiers_removed
    instrument: counter
    unit: "{identifier}"
    brief: The number of identifiers in what compactions removed, where it is known how many were lost.
    stability: development
    attributes:
      - ref_group: gen_ai.compaction.metric_attributes

  - name: gen_ai.compaction.identifiers_lost
    instrument: counter
    unit: "{identifier}"
    brief: The number of removed identifiers that the context no longer held.
    stability: development
    attributes:
      - ref_group: gen_ai.compaction.metric_attributes

  - name: gen_ai.compaction.overflows
    instrument: counter
    unit: "{request}"
    brief: The number of requests that a provider refused as too long.
    stability: development
    attributes:
      - ref: gen_ai.compaction.framework
        requirement_level: recommended
