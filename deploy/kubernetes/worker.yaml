apiVersion: apps/v1
kind: Deployment
metadata:
  name: emberwatch-worker
spec:
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: emberwatch
      app.kubernetes.io/component: worker
  template:
    metadata:
      labels: *labels
    spec:
      containers:
        - name: emberwatch
          args: [run, --role, worker]
          resources:
            requests: {cpu: "1", memory: 600Mi}
            limits: {memory: 1Gi}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: emberwatch-worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: emberwatch-worker}
  minReplicas: 2
  # Workers beyond the topic's partitions have nothing to read.
  maxReplicas: 8
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
  behavior:
    # Every change of size pauses the group for a rebalance.
    scaleUp: {stabilizationWindowSeconds: 60}
    scaleDown: {stabilizationWindowSeconds: 600}
