apiVersion: 1
providers:
  - name: Codeword
    folder: Codeword
    type: file
    options:
      path: /etc/grafana/dashboards
