apiVersion: 1
providers:
  - name: Emberwatch
    folder: Emberwatch
    type: file
    options:
      path: /dashboards
