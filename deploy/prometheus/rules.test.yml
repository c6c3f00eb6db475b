# promtool test rules deploy/prometheus/rules.test.yml
# Each case queries all firing alerts, so it also verifies that no other alert fires.
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: healthy metrics fire no alert
    interval: 1m
    input_series:
      - &ready { series: 'codeword_ready{job="c"}', values: 1x1500 }
      - &posts { series: 'codeword_posts_total{job="c"}', values: 0+1000x1500 }
      - { series: 'codeword_flags_total{job="c",category="drug"}', values: 0+10x400 }
      - { series: 'codeword_last_progress_timestamp_seconds{job="c"}', values: 0+60x400 }
      - { series: 'codeword_consumer_lag{job="c",partition="0"}', values: 900000-2000x400 }
      - { series: 'codeword_dead_letters_total{job="c"}', values: 3x400 }
      - { series: 'codeword_waiting{job="c",service="redis"}', values: 0x399 1 }
      - { series: 'codeword_reload_failed{job="c"}', values: 0x400 }
      - { series: 'codeword_trends_spikes_total{job="t",kind="term"}', values: 0x400 }
    promql_expr_test:
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 400m
        exp_samples: []

  - name: growing lag fires LagGrowing
    interval: 1m
    input_series:
      - *ready
      - { series: 'codeword_consumer_lag{job="c",partition="0"}', values: 0+500x30 }
    promql_expr_test:
      - { expr: *firing, eval_time: 10m, exp_samples: [] }
      - expr: *firing
        eval_time: 20m
        exp_samples: [{ labels: '{alertname="CodewordLagGrowing"}', value: 1 }]

  - name: stale progress timestamp fires WorkerStalled
    interval: 1m
    input_series:
      - *ready
      - { series: 'codeword_last_progress_timestamp_seconds{job="c"}', values: 0+60x10 600x10 }
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples: [{ labels: '{alertname="CodewordWorkerStalled"}', value: 1 }]

  - name: absent workers fire NoWorker
    interval: 1m
    input_series:
      - { series: 'codeword_ready{job="c"}', values: 1x5 stale }
    promql_expr_test:
      - expr: *firing
        eval_time: 12m
        exp_samples: [{ labels: '{alertname="CodewordNoWorker"}', value: 1 }]

  - name: one dead letter fires DeadLetters, which then resolves
    interval: 1m
    input_series:
      - *ready
      - { series: 'codeword_dead_letters_total{job="c"}', values: 0x10 1x20 }
    promql_expr_test:
      - expr: *firing
        eval_time: 12m
        exp_samples: [{ labels: '{alertname="CodewordDeadLetters"}', value: 1 }]
      - { expr: *firing, eval_time: 25m, exp_samples: [] }

  - name: Redis, Kafka and reload failures each fire their own alert
    interval: 1m
    input_series:
      - *ready
      - { series: 'codeword_waiting{job="c",service="redis"}', values: 1x4 0x20 }
      - { series: 'codeword_waiting{job="c",service="kafka"}', values: 0x4 1x4 0x20 }
      - { series: 'codeword_reload_failed{job="c"}', values: 0x9 1x20 }
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples: [{ labels: '{alertname="CodewordRedisDown"}', value: 1 }]
      - expr: *firing
        eval_time: 8m
        exp_samples: [{ labels: '{alertname="CodewordKafkaDown"}', value: 1 }]
      - expr: *firing
        eval_time: 13m
        exp_samples: [{ labels: '{alertname="CodewordReloadFailed"}', value: 1 }]

  - name: tenfold flag rate in one category fires FlagSpike
    interval: 1m
    input_series:
      - *ready
      - *posts
      - { series: 'codeword_flags_total{job="c",category="drug"}', values: 0+10x120 1300+100x20 }
    promql_expr_test:
      - expr: *firing
        eval_time: 128m
        exp_samples: [{ labels: '{alertname="CodewordFlagSpike"}', value: 1 }]

  - name: tenfold throughput at a constant flag rate fires no alert
    interval: 1m
    input_series:
      - *ready
      - { series: 'codeword_posts_total{job="c"}', values: 0+1000x120 130000+10000x20 }
      - { series: 'codeword_flags_total{job="c",category="drug"}', values: 0+10x120 1300+100x20 }
    promql_expr_test:
      - { expr: *firing, eval_time: 128m, exp_samples: [] }

  - name: spike from the trend processor fires FlagSpike
    interval: 1m
    input_series:
      - *ready
      - { series: 'codeword_trends_spikes_total{job="t",kind="term"}', values: 0x10 1x10 }
    promql_expr_test:
      - expr: *firing
        eval_time: 12m
        exp_samples: [{ labels: '{alertname="CodewordFlagSpike"}', value: 1 }]

  - name: zero flags fire FlagsSilent only for a high-volume job
    interval: 1m
    input_series:
      - *ready
      - { series: 'codeword_flags_total{job="c",category="drug"}', values: 0+10x200 2000x60 }
      - { series: 'codeword_flags_total{job="quiet",category="drug"}', values: 0+1x20 20x240 }
    promql_expr_test:
      - { expr: *firing, eval_time: 220m, exp_samples: [] }
      - expr: *firing
        eval_time: 235m
        exp_samples: [{ labels: '{alertname="CodewordFlagsSilent"}', value: 1 }]
