apiVersion: 1
datasources:
  - name: qarwatch store
    uid: qarwatch-store
    type: grafana-postgresql-datasource
    access: proxy
    url: postgres:5432
    user: qarwatch_reader
    editable: false
    jsonData:
      database: qarwatch
      sslmode: disable
      postgresVersion: 1500
      maxOpenConns: 10
    secureJsonData:
      password: $READER_PASSWORD
  - name: qarwatch metrics
    uid: qarwatch-metrics
    type: prometheus
    access: proxy
    url: http://prometheus:9090
    editable: false
