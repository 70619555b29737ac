# Kafka and PostgreSQL are yours to provide. docs/deployment.md has the commands.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: emberwatch
resources: [analyst.yaml, worker.yaml]
patches:
  - path: pod.yaml
    target: {kind: Deployment}
images:
  - name: emberwatch
    newName: registry.example.org/emberwatch
    newTag: 0.2.0
configMapGenerator:
  - name: emberwatch
    literals:
      - EMBERWATCH_KAFKA=kafka:9092
      - EMBERWATCH_TOPIC=posts
      - EMBERWATCH_CONSOLE_URL=http://localhost:8700
