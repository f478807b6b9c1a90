apiVersion: 1
providers:
  - {name: dataq, type: file, options: {path: /etc/grafana/dashboards}}
