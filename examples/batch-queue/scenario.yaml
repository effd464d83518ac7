# How long do low-priority Jobs wait, and how many of their pods are preempted when urgent work arrives?
#   fake-nodes play --local -f examples/batch-queue/scenario.yaml
apiVersion: fake-nodes/v1alpha1
kind: Fleet
metadata:
  name: queue
spec:
  nodes:
    - { name: node, count: 4, capacity: { cpu: 8, memory: 32Gi } }
  manifests: [priorities.yaml]
---
apiVersion: fake-nodes/v1alpha1
kind: PodLifecycle
spec:
  rules:
    - runTime: 3s
---
apiVersion: fake-nodes/v1alpha1
kind: Scenario
spec:
  steps:
    - replay: { rows: jobs.csv, template: job.yaml.hbs, at: submitted }
    - wait: finished
  expect:
    - by.priorityClass.urgent.pods.preempted == 0
