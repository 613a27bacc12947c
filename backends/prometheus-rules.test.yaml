# promtool test rules backends/prometheus-rules.test.yaml
# Each job is one story. A check lists every alert that fires, so the jobs that it leaves out are the healthy twins.
rule_files: [prometheus-rules.yaml]
evaluation_interval: 1m
tests:
  - name: lost history alerts from the first loss, and not for an old one
    interval: 1m
    input_series:
      - series: gen_ai_compaction_warnings_total{job="first", gen_ai_compaction_warning="history_lost"}
        values: _x30 1x30
      - series: gen_ai_compaction_warnings_total{job="second", gen_ai_compaction_warning="history_lost"}
        values: 1x29 2x30
      - series: gen_ai_compaction_warnings_total{job="then-crashed", gen_ai_compaction_warning="history_lost"}
        values: _x30 1 stale
      - series: gen_ai_compaction_warnings_total{job="after-restart", gen_ai_compaction_warning="history_lost"}
        values: 1x4 stale _x24 1x30
      - series: gen_ai_compaction_warnings_total{job="old", gen_ai_compaction_warning="history_lost"}
        values: 1x60
      - series: gen_ai_compaction_warnings_total{job="old-with-failed-scrape", gen_ai_compaction_warning="history_lost"}
        values: 1x15 stale _ 1x40
      - series: gen_ai_compaction_warnings_total{job="other-warning", gen_ai_compaction_warning="no_reduction"}
        values: _x30 1x30
    promql_expr_test:
      - expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 29m
        exp_samples: []
      - expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 32m
        exp_samples:
          - { labels: '{alertname="CompactionHistoryLost", job="first"}', value: 1 }
          - { labels: '{alertname="CompactionHistoryLost", job="second"}', value: 1 }
          - { labels: '{alertname="CompactionHistoryLost", job="then-crashed"}', value: 1 }
          - { labels: '{alertname="CompactionHistoryLost", job="after-restart"}', value: 1 }
      - expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 50m
        exp_samples: []

  - name: a stall alerts, and a skip does not
    interval: 1m
    input_series:
      - series: gen_ai_compaction_warnings_total{job="stalled", gen_ai_compaction_warning="stalled"}
        values: _x30 1x30
      - series: gen_ai_compaction_evaluations_total{job="skipped", gen_ai_compaction_outcome="skipped"}
        values: 0+1x60
    promql_expr_test:
      - expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 31m
        exp_samples:
          - { labels: '{alertname="CompactionStalled", job="stalled"}', value: 1 }
      - expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 50m
        exp_samples: []

  - name: repeated failures alert, also hidden ones, and none counts twice
    interval: 1m
    input_series:
      - series: gen_ai_compaction_evaluations_total{job="failing", gen_ai_compaction_outcome="failed"}
        values: _x30 1 2 3x20
      - series: gen_ai_compaction_warnings_total{job="hidden", gen_ai_compaction_warning="summarizer_failed"}
        values: _x30 1 2 3x20
      - series: gen_ai_compaction_evaluations_total{job="twice", gen_ai_compaction_outcome="failed"}
        values: _x30 1 2x20
      - series: gen_ai_compaction_warnings_total{job="twice", gen_ai_compaction_warning="summarizer_failed"}
        values: _x30 1 2x20
    promql_expr_test:
      - expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 31m
        exp_samples: []
      - expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 33m
        exp_samples:
          - { labels: '{alertname="CompactionFailing", job="failing"}', value: 1 }
          - { labels: '{alertname="CompactionFailing", job="hidden"}', value: 1 }

  - name: thrashing is lasting compactions that outnumber declined decisions
    interval: 1m
    input_series:
      - series: gen_ai_compaction_evaluations_total{job="thrashing", gen_ai_compaction_outcome="applied", gen_ai_compaction_effect="write", gen_ai_compaction_trigger="token_threshold"}
        values: 0+4x40
      - series: gen_ai_compaction_evaluations_total{job="thrashing", gen_ai_compaction_outcome="declined", gen_ai_compaction_effect="write", gen_ai_compaction_trigger="token_threshold"}
        values: 0+1x40
      - series: gen_ai_compaction_evaluations_total{job="never-declines-now", gen_ai_compaction_outcome="applied", gen_ai_compaction_effect="view"}
        values: 0+4x40
      - series: gen_ai_compaction_evaluations_total{job="never-declines-now", gen_ai_compaction_outcome="declined"}
        values: 5x40
      - series: gen_ai_compaction_evaluations_total{job="healthy", gen_ai_compaction_outcome="applied", gen_ai_compaction_effect="write", gen_ai_compaction_trigger="token_threshold"}
        values: 0+4x40
      - series: gen_ai_compaction_evaluations_total{job="healthy", gen_ai_compaction_outcome="declined", gen_ai_compaction_effect="write", gen_ai_compaction_trigger="token_threshold"}
        values: 0+40x40
      - series: gen_ai_compaction_evaluations_total{job="transient", gen_ai_compaction_outcome="applied", gen_ai_compaction_effect="transient"}
        values: 0+40x40
      - series: gen_ai_compaction_evaluations_total{job="transient", gen_ai_compaction_outcome="declined"}
        values: 0+1x40
      - series: gen_ai_compaction_evaluations_total{job="manual", gen_ai_compaction_outcome="applied", gen_ai_compaction_effect="write", gen_ai_compaction_trigger="manual"}
        values: 0+4x40
      - series: gen_ai_compaction_evaluations_total{job="manual", gen_ai_compaction_outcome="declined"}
        values: 0+1x40
      - series: gen_ai_compaction_evaluations_total{job="no-denominator", gen_ai_compaction_outcome="applied", gen_ai_compaction_effect="write", gen_ai_compaction_trigger="token_threshold"}
        values: 0+4x40
      - series: gen_ai_compaction_evaluations_total{job="quiet", gen_ai_compaction_outcome="applied", gen_ai_compaction_effect="write", gen_ai_compaction_trigger="token_threshold"}
        values: _x20 3x20
      - series: gen_ai_compaction_evaluations_total{job="quiet", gen_ai_compaction_outcome="declined", gen_ai_compaction_effect="write", gen_ai_compaction_trigger="token_threshold"}
        values: 1x40
    promql_expr_test:
      - expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples: []
      - expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 32m
        exp_samples:
          - { labels: '{alertname="CompactionThrashing", job="thrashing"}', value: 1 }
          - { labels: '{alertname="CompactionThrashing", job="never-declines-now"}', value: 1 }

  - name: many repeated calls for each compaction alert
    interval: 1m
    input_series:
      - series: gen_ai_compaction_evaluations_total{job="forgetful", gen_ai_compaction_outcome="applied"}
        values: 0+2x40
      - series: gen_ai_compaction_misses_total{job="forgetful", gen_ai_compaction_miss_type="repeated_tool_call"}
        values: 0+2x40
      - series: gen_ai_compaction_evaluations_total{job="healthy", gen_ai_compaction_outcome="applied"}
        values: 0+20x40
      - series: gen_ai_compaction_misses_total{job="healthy", gen_ai_compaction_miss_type="repeated_tool_call"}
        values: 0+2x40
      - series: gen_ai_compaction_evaluations_total{job="reads-archive", gen_ai_compaction_outcome="applied"}
        values: 0+2x40
      - series: gen_ai_compaction_misses_total{job="reads-archive", gen_ai_compaction_miss_type="archive_read"}
        values: 0+2x40
      - series: gen_ai_compaction_evaluations_total{job="quiet", gen_ai_compaction_outcome="applied"}
        values: _x20 1x20
      - series: gen_ai_compaction_misses_total{job="quiet", gen_ai_compaction_miss_type="repeated_tool_call"}
        values: _x20 2x20
    promql_expr_test:
      - expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples: []
      - expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 32m
        exp_samples:
          - { labels: '{alertname="CompactionMissRateHigh", job="forgetful"}', value: 1 }

  - name: a rate is 0 with no compaction, and absent with no decision
    interval: 1m
    input_series:
      - series: gen_ai_compaction_evaluations_total{job="busy", gen_ai_compaction_outcome="applied"}
        values: 0+2x40
      - series: gen_ai_compaction_evaluations_total{job="busy", gen_ai_compaction_outcome="declined"}
        values: 0+6x40
      - series: gen_ai_compaction_misses_total{job="busy", gen_ai_compaction_miss_type="repeated_tool_call"}
        values: 0+1x40
      - series: gen_ai_compaction_evaluations_total{job="short", gen_ai_compaction_outcome="declined"}
        values: 0+6x40
      - series: gen_ai_compaction_evaluations_total{job="short", gen_ai_compaction_outcome="applied", gen_ai_compaction_inferred="true"}
        values: 0+6x40
      - series: gen_ai_compaction_evaluations_total{job="idle", gen_ai_compaction_outcome="applied"}
        values: 7x40
      - series: gen_ai_compaction_misses_total{job="idle", gen_ai_compaction_miss_type="repeated_tool_call"}
        values: 7x40
    promql_expr_test:
      - expr: sum by (job) (job:gen_ai_compaction_applied:ratio15m)
        eval_time: 30m
        exp_samples:
          - { labels: '{job="busy"}', value: 0.25 }
          - { labels: '{job="short"}', value: 0 }
      - expr: sum by (job) (job:gen_ai_compaction_misses:ratio15m)
        eval_time: 30m
        exp_samples:
          - { labels: '{job="busy"}', value: 0.5 }

  - name: overflows and repeats by users alert when they recur
    interval: 1m
    input_series:
      - series: gen_ai_compaction_overflows_total{job="late"}
        values: _x30 3x30
      - series: gen_ai_compaction_overflows_total{job="once"}
        values: _x30 1x30
      - series: gen_ai_compaction_overflows_total{job="old"}
        values: 9x60
      - series: gen_ai_compaction_misses_total{job="repeating", gen_ai_compaction_miss_type="repeated_by_user"}
        values: _x30 3x30
      - series: gen_ai_compaction_misses_total{job="once", gen_ai_compaction_miss_type="repeated_by_user"}
        values: _x30 1x30
    promql_expr_test:
      - expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 32m
        exp_samples:
          - { labels: '{alertname="CompactionTooLate", job="late"}', value: 1 }
          - { labels: '{alertname="CompactionUsersRepeatThemselves", job="repeating"}', value: 1 }

  - name: grave warnings alert at once, and the others when they recur
    interval: 1m
    input_series:
      - series: gen_ai_compaction_warnings_total{job="refused", gen_ai_compaction_warning="next_call_refused"}
        values: _x30 1x30
      - series: gen_ai_compaction_warnings_total{job="no-rules", gen_ai_compaction_warning="instructions_lost"}
        values: _x30 1x30
      - series: gen_ai_compaction_warnings_total{job="no-request", gen_ai_compaction_warning="request_lost"}
        values: _x30 1x30
      - series: gen_ai_compaction_warnings_total{job="cut-off", gen_ai_compaction_warning="summary_truncated"}
        values: _x30 3x30
      - series: gen_ai_compaction_warnings_total{job="once", gen_ai_compaction_warning="summary_truncated"}
        values: _x30 1x30
      - series: gen_ai_compaction_warnings_total{job="early", gen_ai_compaction_warning="fired_early"}
        values: _x30 10x30
      - series: gen_ai_compaction_warnings_total{job="once", gen_ai_compaction_warning="fired_early"}
        values: _x30 1x30
    promql_expr_test:
      - expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 32m
        exp_samples:
          - { labels: '{alertname="CompactionBreaksRequests", job="refused"}', value: 1 }
          - { labels: '{alertname="CompactionDropsEssentials", job="no-rules"}', value: 1 }
          - { labels: '{alertname="CompactionDropsEssentials", job="no-request"}', value: 1 }
          - { labels: '{alertname="CompactionSummariesDamaged", job="cut-off"}', value: 1 }
          - { labels: '{alertname="CompactionWasted", job="early"}', value: 1 }

  - name: lost identifiers give a share and no alert
    interval: 1m
    input_series:
      - series: gen_ai_compaction_identifiers_removed_total{job="shop"}
        values: _x30 40x30
      - series: gen_ai_compaction_identifiers_lost_total{job="shop"}
        values: _x30 30x30
    promql_expr_test:
      - expr: job:gen_ai_compaction_identifiers_kept:ratio15m
        eval_time: 32m
        exp_samples:
          - { labels: 'job:gen_ai_compaction_identifiers_kept:ratio15m{job="shop"}', value: 0.25 }
      - expr: ALERTS
        eval_time: 32m
        exp_samples: []
