file_format: definition/2
spans:
  - type: gen_ai.compact_context
    kind: internal
    name:
      note: >
        `compact_context {gen_ai.compaction.trigger}`, or `compact_context` where the trigger is unknown.
    brief: One run of a compactor, one compaction item in a provider's reply, or one loss that a request shows.
    note: |
      There is one span however many instrumented layers the compaction passes through. It is a child of the active
      span and the parent of the summarizer's own spans. A trigger that says "not yet" makes no span.

      The context is what the model is sent, not what the store holds. An unknown value is absent, never 0.

      Names and ids that the application or the provider chose are bounded in length. An application's own kind of
      trigger is `custom`, so that the span's names and the metrics' series stay few.

      Usage and the requested model stay off this span. Some backends price any span that has them, and would price the
      summarizer twice.
    stability: development
    annotations:
      otel_compaction:
        name_attributes: [gen_ai.operation.name, gen_ai.compaction.trigger]
        forbidden_attributes: [gen_ai.usage.*, gen_ai.request.model]
    attributes:
      - ref: gen_ai.operation.name
        requirement_level: required
        sampling_relevant: true
        annotations:
          otel_compaction:
            value: compact_context
      - ref: gen_ai.compaction.id
        requirement_level: required
      - ref: gen_ai.compaction.outcome
        requirement_level: required
      - ref: error.type
        requirement_level:
          conditionally_required: If the compaction failed with an error.
      - ref: gen_ai.compaction.skip_reason
        requirement_level:
          conditionally_required: If it was skipped and the SDK tells why.
      - ref: gen_ai.compaction.tokens_source
        requirement_level:
          conditionally_required: If either size is set.
      - ref: gen_ai.conversation.id
        requirement_level:
          conditionally_required: If the conversation has a known id.
      - ref: gen_ai.agent.name
        requirement_level: recommended
      - ref: gen_ai.compaction.previous_id
        requirement_level: recommended
      - ref: gen_ai.compaction.framework
        requirement_level: recommended
      - ref: gen_ai.compaction.trigger
        requirement_level:
          recommended: Unless it was inferred from a request.
      - ref: gen_ai.compaction.token_threshold
        requirement_level: recommended
      - ref: gen_ai.compaction.item_threshold
        requirement_level: recommended
      - ref: gen_ai.compaction.strategy
        requirement_level: recommended
      - ref: gen_ai.compaction.effect
        requirement_level:
          recommended: Unless it was inferred from a request.
      - ref: gen_ai.compaction.items_before
        requirement_level: recommended
      - ref: gen_ai.compaction.items_after
        requirement_level: recommended
      - ref: gen_ai.compaction.items_removed
        requirement_level: recommended
      - ref: gen_ai.compaction.items_modified
        requirement_level: recommended
      - ref: gen_ai.compaction.removed.user_message
        requirement_level: recommended
      - ref: gen_ai.compaction.removed.assistant_message
        requirement_level: recommended
      - ref: gen_ai.compaction.removed.tool_call
        requirement_level: recommended
      - ref: gen_ai.compaction.removed.tool_result
        requirement_level: recommended
      - ref: gen_ai.compaction.removed.reasoning
        requirement_level: recommended
      - ref: gen_ai.compaction.removed.summary
        requirement_level: recommended
      - ref: gen_ai.compaction.removed.other
        requirement_level: recommended
      - ref: gen_ai.compaction.tokens_before
        requirement_level: recommended
      - ref: gen_ai.compaction.tokens_after
        requirement_level: recommended
      - ref: gen_ai.compaction.previous_input_tokens
        requirement_level: recommended
      - ref: gen_ai.compaction.start_timestamp
        requirement_level: recommended
      - ref: gen_ai.compaction.end_timestamp
        requirement_level: recommended
      - ref: gen_ai.compaction.summarizer_model
        requirement_level: recommended
      - ref: gen_ai.compaction.summarizer_type
        requirement_level: recommended
      - ref: gen_ai.compaction.summarizer_input_tokens
        requirement_level: recommended
      - ref: gen_ai.compaction.summarizer_output_tokens
        requirement_level: recommended
      - ref: gen_ai.compaction.summarizer_cache_read_tokens
        requirement_level: recommended
      - ref: gen_ai.compaction.summarizer_cache_write_tokens
        requirement_level: recommended
      - ref: gen_ai.compaction.summarizer_hour_cache_write_tokens
        requirement_level:
          conditionally_required: If there were any.
      - ref: gen_ai.compaction.items_newly_removed
        requirement_level:
          conditionally_required: If it is transient and the last request was seen.
      - ref: gen_ai.compaction.calls_since_previous
        requirement_level: recommended
      - ref: gen_ai.compaction.inferred
        requirement_level:
          conditionally_required: If the compaction was inferred.
      - ref: gen_ai.compaction.items_unsummarized
        requirement_level: recommended
      - ref: gen_ai.compaction.identifiers_removed
        requirement_level: recommended
      - ref: gen_ai.compaction.identifiers_lost
        requirement_level: recommended
      - ref: gen_ai.compaction.media_removed
        requirement_level: recommended
      - ref: gen_ai.compaction.warnings
        requirement_level:
          conditionally_required: If there are any.
      - ref: gen_ai.compaction.archive_ref
        requirement_level:
          conditionally_required: If anything was archived.
      - ref: gen_ai.compaction.event_count
        requirement_level: opt_in
      - ref: gen_ai.compaction.event_retention_size
        requirement_level: opt_in
      - ref: gen_ai.compaction.compaction_interval
        requirement_level: opt_in
      - ref: gen_ai.compaction.overlap_size
        requirement_level: opt_in
      - ref: gen_ai.compaction.declined
        requirement_level: opt_in
      - ref: gen_ai.compaction.result_event_id
        requirement_level: opt_in
      - ref: gen_ai.output.messages
        requirement_level:
          opt_in: Holds the `CompactionPart` when content capture is `SPAN_ONLY` or `SPAN_AND_EVENT`.
