file_format: definition/2
events:
  - name: gen_ai.compaction.details
    brief: The `CompactionPart` of one compaction, which may hold the text of the summary.
    note: Emitted only when content capture is `EVENT_ONLY` or `SPAN_AND_EVENT`.
    requirement_level: opt_in
    stability: development
    attributes:
      - ref: gen_ai.operation.name
        requirement_level: required
        annotations:
          otel_compaction:
            value: compact_context
      - ref: gen_ai.compaction.id
        requirement_level: required
      - ref: gen_ai.output.messages
        requirement_level: required
      - ref: gen_ai.conversation.id
        requirement_level:
          conditionally_required: If the conversation has a known id.

  - name: gen_ai.compaction.next_call
    brief: The first model call after a compaction, with what the provider says that it read.
    note: >
      It is emitted again for the call that is answered after one was refused, and for a later call in which the old
      history comes back, or which answers a tool call that was removed. One with warnings is repeated as a span, as a miss is.
    requirement_level: recommended
    stability: development
    attributes:
      - ref: gen_ai.compaction.id
        requirement_level: required
      - ref: gen_ai.conversation.id
        requirement_level:
          conditionally_required: If the conversation has a known id.
      - ref: gen_ai.compaction.next_input_tokens
        requirement_level: recommended
      - ref: gen_ai.compaction.next_cache_read_tokens
        requirement_level: recommended
      - ref: gen_ai.compaction.next_uncompacted_tokens
        requirement_level: recommended
      - ref: gen_ai.compaction.calls_served
        requirement_level:
          conditionally_required: If the old history came back after the first call.
      - ref: gen_ai.compaction.warnings
        requirement_level:
          conditionally_required: If the request was refused, was no smaller, holds what was removed, or answers a call that was.

  - name: gen_ai.compaction.miss
    brief: The agent needed something that a compaction had removed.
    note: >
      Many backends take only traces, so it is repeated as an internal span with the event's name and attributes, a
      child of the active span if there is one. A reader that has both counts it once.
    requirement_level: recommended
    stability: development
    attributes:
      - ref: gen_ai.compaction.id
        requirement_level: required
      - ref: gen_ai.compaction.miss_type
        requirement_level: required
      - ref: gen_ai.conversation.id
        requirement_level:
          conditionally_required: If the conversation has a known id.
      - ref: gen_ai.tool.name
        requirement_level: recommended
      - ref: gen_ai.compaction.refetched_tokens
        requirement_level: recommended

  - name: gen_ai.compaction.overflow
    brief: The provider refused a request as too long.
    note: No compaction came in time. One that follows has the trigger `context_overflow`. It is repeated as a span, as a miss is.
    requirement_level: recommended
    stability: development
    attributes:
      - ref: gen_ai.conversation.id
        requirement_level:
          conditionally_required: If the conversation has a known id.
      - ref: gen_ai.compaction.id
        requirement_level:
          conditionally_required: If the request ran on the context that a known compaction left.
      - ref: gen_ai.compaction.framework
        requirement_level: recommended
      - ref: gen_ai.request.model
        requirement_level: recommended
      - ref: gen_ai.compaction.overflow_tokens
        requirement_level: recommended
      - ref: gen_ai.compaction.context_limit
        requirement_level: recommended
