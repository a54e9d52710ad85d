# Routes each alert to the team that can act on it. A receiver sends nothing until it is given an
# integration, such as email_configs, slack_configs or pagerduty_configs.
route:
  receiver: operations
  group_by: [alertname]
  group_wait: 30s
  group_interval: 5m
  repeat_interval: 4h
  routes:
    - matchers: [team="fuel"]
      receiver: fuel
      group_by: [fleet]
      group_wait: 10s
      group_interval: 1m
      repeat_interval: 1h
    - matchers: [team="flight-data"]
      receiver: flight-data
      group_wait: 5m
      repeat_interval: 24h
    - matchers: [team="reliability"]
      receiver: reliability
      group_by: [fleet]
      group_wait: 5m
      group_interval: 1h
      repeat_interval: 96h

inhibit_rules:
  # Of a pair of rules on one threshold, the critical one is enough.
  - source_matchers: [severity="critical", team="operations"]
    target_matchers: [severity="warning", team="operations"]
    equal: [alertname, subscriber, topic]
  # With no worker, nobody can report the fleet either.
  - source_matchers: [alertname="QarwatchNoWorker"]
    target_matchers: [alertname=~"QarwatchFleetUnreported|QarwatchWorkerDown"]

receivers:
  - name: operations
  - name: fuel
  - name: flight-data
  - name: reliability
