# Does the scheduler's MostAllocated strategy pack the same pods onto fewer nodes than its default strategy?
#   fake-nodes play -f examples/packing/scenario.yaml --scheduler-config examples/packing/default.yaml --scheduler-config examples/packing/most-allocated.yaml --runs 3
apiVersion: fake-nodes/v1alpha1
kind: Fleet
metadata:
  name: packing
spec:
  nodes:
    - { name: node, count: 50, capacity: { cpu: 16, memory: 64Gi } }
  pods:
    # They start at 0, so that all their scheduling is recorded.
    - { name: small, count: 0, requests: { cpu: 1, memory: 2Gi } }
    - { name: large, count: 0, requests: { cpu: 14, memory: 48Gi } }
---
apiVersion: fake-nodes/v1alpha1
kind: Scenario
spec:
  steps:
    - scale: { group: small, count: 160 }
    - wait: ready
    # These need a node that is nearly empty.
    - scale: { group: large, count: 20 }
    - wait: settled
