# The console, the API, analysis and delivery. A second replica stands by for the lease.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: emberwatch-analyst
spec:
  replicas: 1
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: emberwatch
      app.kubernetes.io/component: analyst
  template:
    metadata:
      labels: *labels
    spec:
      containers:
        - name: emberwatch
          args: [run, --role, analyst]
          resources:
            requests: {cpu: 500m, memory: 600Mi}
            limits: {memory: 1536Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: emberwatch
spec:
  selector:
    app.kubernetes.io/name: emberwatch
    app.kubernetes.io/component: analyst
  ports:
    - {name: http, port: 8700, targetPort: http}
