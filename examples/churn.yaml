# How long does a pod wait for a node while a tenth of all pods are replaced twice a second?
#   fake-nodes play --local -f examples/churn.yaml
apiVersion: fake-nodes/v1alpha1
kind: Fleet
metadata:
  name: churn
spec:
  nodes:
    - { name: node, count: 50 }
  pods:
    - { name: worker, count: 200, requests: { cpu: 1, memory: 1Gi } }
---
apiVersion: fake-nodes/v1alpha1
kind: Scenario
spec:
  steps:
    - churn: { group: worker, percent: 10, every: 500ms, for: 4s }
    - wait: ready
  expect:
    - pods.pending == 0
