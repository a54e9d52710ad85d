apiVersion: 1
providers:
  - name: qarwatch
    folder: qarwatch
    type: file
    allowUiUpdates: false
    options:
      path: /etc/grafana/dashboards
