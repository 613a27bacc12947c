# Rules for the metrics of otel-compaction. They read only counters, whose names are the same whether or not an exporter
# adds unit suffixes. The thresholds are starting points. One group, so that each rule sees those above it.
# Where several processes serve one conversation, set the `state` option: without it, counts are low and alerts may not fire.
groups:
  - name: otel-compaction
    rules:
      # A counter's series appears with its first increment, which increase() cannot see. So a series that is new in
      # the window counts in full. Looking five minutes further back keeps a failed scrape from making an old one new.
      # The limits of that:
      # - When Prometheus first sees a running process, or sees it again after more than five minutes, old counts look
      #   new and can alert for up to 15 minutes.
      # - A process that restarts under the same labels, and reaches its old count between two samples, shows no change.
      # - A process that exits before it is scraped is never seen. Send a short job's metrics over OTLP.
      - record: job:gen_ai_compaction_evaluations:increase15m
        expr: |
          sum by (job, gen_ai_compaction_framework, gen_ai_compaction_trigger, gen_ai_compaction_effect, gen_ai_compaction_outcome, gen_ai_compaction_inferred) (
            (
              max_over_time(gen_ai_compaction_evaluations_total[15m])
              unless last_over_time(gen_ai_compaction_evaluations_total[5m] offset 15m)
            )
            or increase(gen_ai_compaction_evaluations_total[15m])
          )

      - record: job:gen_ai_compaction_warnings:increase15m
        expr: |
          sum by (job, gen_ai_compaction_framework, gen_ai_compaction_warning) (
            (
              max_over_time(gen_ai_compaction_warnings_total[15m])
              unless last_over_time(gen_ai_compaction_warnings_total[5m] offset 15m)
            )
            or increase(gen_ai_compaction_warnings_total[15m])
          )

      - record: job:gen_ai_compaction_misses:increase15m
        expr: |
          sum by (job, gen_ai_compaction_miss_type) (
            (
              max_over_time(gen_ai_compaction_misses_total[15m])
              unless last_over_time(gen_ai_compaction_misses_total[5m] offset 15m)
            )
            or increase(gen_ai_compaction_misses_total[15m])
          )

      - record: job:gen_ai_compaction_overflows:increase15m
        expr: |
          sum by (job, gen_ai_compaction_framework) (
            (
              max_over_time(gen_ai_compaction_overflows_total[15m])
              unless last_over_time(gen_ai_compaction_overflows_total[5m] offset 15m)
            )
            or increase(gen_ai_compaction_overflows_total[15m])
          )

      - record: job:gen_ai_compaction_identifiers_removed:increase15m
        expr: |
          sum by (job, gen_ai_compaction_framework) (
            (
              max_over_time(gen_ai_compaction_identifiers_removed_total[15m])
              unless last_over_time(gen_ai_compaction_identifiers_removed_total[5m] offset 15m)
            )
            or increase(gen_ai_compaction_identifiers_removed_total[15m])
          )

      - record: job:gen_ai_compaction_identifiers_lost:increase15m
        expr: |
          sum by (job, gen_ai_compaction_framework) (
            (
              max_over_time(gen_ai_compaction_identifiers_lost_total[15m])
              unless last_over_time(gen_ai_compaction_identifiers_lost_total[5m] offset 15m)
            )
            or increase(gen_ai_compaction_identifiers_lost_total[15m])
          )

      # The share of identifiers that compactions kept. Healthy summaries lose many, so this is for a graph, not an alert.
      - record: job:gen_ai_compaction_identifiers_kept:ratio15m
        expr: 1 - job:gen_ai_compaction_identifiers_lost:increase15m / (job:gen_ai_compaction_identifiers_removed:increase15m > 0)

      # The compaction rate: the share of decisions that ended in a compaction. An inferred one is no decision.
      - record: job:gen_ai_compaction_applied:ratio15m
        expr: |
          sum by (job, gen_ai_compaction_framework) (
            job:gen_ai_compaction_evaluations:increase15m{gen_ai_compaction_outcome="applied", gen_ai_compaction_inferred=""}
            or 0 * job:gen_ai_compaction_evaluations:increase15m
          )
          / (
            sum by (job, gen_ai_compaction_framework) (
              job:gen_ai_compaction_evaluations:increase15m{gen_ai_compaction_inferred=""}
            ) > 0
          )

      # The miss rate: misses for each compaction. It reads low beside transient ones, since each request then counts.
      - record: job:gen_ai_compaction_misses:ratio15m
        expr: |
          job:gen_ai_compaction_misses:increase15m
          / on (job) group_left ()
          (sum by (job) (job:gen_ai_compaction_evaluations:increase15m{gen_ai_compaction_outcome="applied"}) > 0)

      # Compactions that should buy room for many calls. A transient one is redone for each request by design.
      - record: job:gen_ai_compaction_lasting:increase15m
        expr: |
          sum by (job, gen_ai_compaction_framework) (
            job:gen_ai_compaction_evaluations:increase15m{
              gen_ai_compaction_outcome="applied",
              gen_ai_compaction_effect=~"write|view",
              gen_ai_compaction_trigger!~"manual|agent_controlled|sliding_window"
            }
          )

      # Silent for an app that has never counted a declined decision, since it may not count them at all.
      # So a loop of your own must call recordDeclined.
      - alert: CompactionThrashing
        expr: |
          (job:gen_ai_compaction_lasting:increase15m >= 10)
          > sum by (job, gen_ai_compaction_framework) (
            job:gen_ai_compaction_evaluations:increase15m{
              gen_ai_compaction_outcome="declined",
              gen_ai_compaction_effect!="transient"
            }
          )
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Most decisions end in a compaction. Keep less after each, cut large tool results, or raise the limit.

      # Reading the archive is the remedy at work, so it does not alert.
      - alert: CompactionMissRateHigh
        expr: |
          job:gen_ai_compaction_misses:ratio15m{gen_ai_compaction_miss_type="repeated_tool_call"} > 0.5
          and job:gen_ai_compaction_misses:increase15m >= 5
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Agents repeat tool calls whose results were removed. Show the summariser those results, or keep more.

      - alert: CompactionUsersRepeatThemselves
        expr: job:gen_ai_compaction_misses:increase15m{gen_ai_compaction_miss_type="repeated_by_user"} >= 3
        labels:
          severity: warning
        annotations:
          summary: Users give identifiers again that compactions lost. Tell the summariser to keep them exactly.

      - alert: CompactionStalled
        expr: job:gen_ai_compaction_warnings:increase15m{gen_ai_compaction_warning="stalled"} > 0
        labels:
          severity: warning
        annotations:
          summary: Compaction is being skipped while a context grows. See skip_reason on the spans.

      # A framework may hide its summariser's failure and apply the compaction. One failure can also be in both counters.
      - alert: CompactionFailing
        expr: |
          sum by (job, gen_ai_compaction_framework) (
            job:gen_ai_compaction_evaluations:increase15m{gen_ai_compaction_outcome="failed"}
          ) >= 3
          or sum by (job, gen_ai_compaction_framework) (
            job:gen_ai_compaction_warnings:increase15m{gen_ai_compaction_warning="summarizer_failed"}
          ) >= 3
        labels:
          severity: warning
        annotations:
          summary: Compactions or their summariser keep failing. See error.type and the summariser's own spans.

      - alert: CompactionHistoryLost
        expr: job:gen_ai_compaction_warnings:increase15m{gen_ai_compaction_warning="history_lost"} > 0
        labels:
          severity: critical
        annotations:
          summary: A write failed and the history was not put back. Restore it from the archive.

      - alert: CompactionTooLate
        expr: job:gen_ai_compaction_overflows:increase15m >= 3
        labels:
          severity: warning
        annotations:
          summary: The provider refuses requests as too long. Lower the limit, and count instructions and tools in it.

      - alert: CompactionBreaksRequests
        expr: job:gen_ai_compaction_warnings:increase15m{gen_ai_compaction_warning=~"next_call_refused"} > 0
        labels:
          severity: critical
        annotations:
          summary: The provider rejected a compacted context. Cut at the start of a turn, and keep each call with its result.

      - alert: CompactionDropsEssentials
        expr: job:gen_ai_compaction_warnings:increase15m{gen_ai_compaction_warning=~"instructions_lost|request_lost"} > 0
        labels:
          severity: warning
        annotations:
          summary: Instructions or the user's current request were dropped. Keep them out of the cut.

      - alert: CompactionSummariesDamaged
        expr: job:gen_ai_compaction_warnings:increase15m{gen_ai_compaction_warning=~"summary_truncated|empty_summary"} >= 3
        labels:
          severity: warning
        annotations:
          summary: Summaries are cut off or empty. Raise the summariser's output limit.

      - alert: CompactionWasted
        expr: job:gen_ai_compaction_warnings:increase15m{gen_ai_compaction_warning=~"not_applied|no_reduction|fired_early"} >= 10
        labels:
          severity: warning
        annotations:
          summary: Compactions are undone, free nothing or come far too early. Run otel-compaction report on the traces.
