# Written by `python -m deploy.generate`, from deploy/alerts.py.
groups:
- name: codeword
  rules:
  - alert: CodewordLagGrowing
    expr: sum by (job) (codeword_consumer_lag) > 1000 and sum by (job) (codeword_consumer_lag) > sum by
      (job) (codeword_consumer_lag offset 5m)
    for: 10m
    labels:
      severity: warning
    annotations:
      summary: Posts come faster than the workers read them.
      runbook_url: http://localhost:3000/d/codeword-runbooks?viewPanel=1
  - alert: CodewordWorkerStalled
    expr: time() - codeword_last_progress_timestamp_seconds > 120
    for: 1m
    labels:
      severity: critical
    annotations:
      summary: A worker has made no progress for over two minutes.
      runbook_url: http://localhost:3000/d/codeword-runbooks?viewPanel=2
  - alert: CodewordNoWorker
    expr: absent(codeword_ready)
    for: 5m
    labels:
      severity: critical
    annotations:
      summary: Prometheus can reach no worker.
      runbook_url: http://localhost:3000/d/codeword-runbooks?viewPanel=3
  - alert: CodewordDeadLetters
    expr: sum by (job) (increase(codeword_dead_letters_total[10m])) > 0
    for: 0s
    labels:
      severity: warning
    annotations:
      summary: Records could not be used, and were not scanned.
      runbook_url: http://localhost:3000/d/codeword-runbooks?viewPanel=4
  - alert: CodewordRedisDown
    expr: max by (job) (codeword_waiting{service="redis"}) == 1
    for: 1m
    labels:
      severity: critical
    annotations:
      summary: Workers are waiting for Redis, and flag nothing meanwhile.
      runbook_url: http://localhost:3000/d/codeword-runbooks?viewPanel=5
  - alert: CodewordKafkaDown
    expr: max by (job) (codeword_waiting{service="kafka"}) == 1
    for: 1m
    labels:
      severity: critical
    annotations:
      summary: Workers are waiting for Kafka, and flag nothing meanwhile.
      runbook_url: http://localhost:3000/d/codeword-runbooks?viewPanel=6
  - alert: CodewordReloadFailed
    expr: max by (job) (codeword_reload_failed) == 1
    for: 1m
    labels:
      severity: warning
    annotations:
      summary: A changed lexicon or settings file cannot be used.
      runbook_url: http://localhost:3000/d/codeword-runbooks?viewPanel=7
  - alert: CodewordFlagSpike
    expr: (sum by (job, category) (increase(codeword_flags_total[10m])) >= 20 and (sum by (job, category)
      (increase(codeword_flags_total[10m])) / on (job) group_left sum by (job) (increase(codeword_posts_total[10m])))
      > 4 * (sum by (job, category) (increase(codeword_flags_total[6h] offset 10m)) / on (job) group_left
      sum by (job) (increase(codeword_posts_total[6h] offset 10m)))) or sum by (job, kind) (increase(codeword_trends_spikes_total[10m]))
      > 0
    for: 0s
    labels:
      severity: warning
    annotations:
      summary: A category, term, meaning or source is flagged far more than usual.
      runbook_url: http://localhost:3000/d/codeword-runbooks?viewPanel=8
  - alert: CodewordFlagsSilent
    expr: sum by (job) (increase(codeword_flags_total[30m])) == 0 and sum by (job) (increase(codeword_flags_total[1d]))
      >= 20 * 48
    for: 0s
    labels:
      severity: critical
    annotations:
      summary: Nothing has been flagged for half an hour.
      runbook_url: http://localhost:3000/d/codeword-runbooks?viewPanel=9
