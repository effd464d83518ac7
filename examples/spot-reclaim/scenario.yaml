# Does the shop stay up when the cloud provider reclaims half of its spot nodes?
#   fake-nodes play --local -f examples/spot-reclaim/scenario.yaml
apiVersion: fake-nodes/v1alpha1
kind: Fleet
metadata:
  name: shop
spec:
  nodes:
    - { name: steady, count: 4, capacity: { cpu: 8, memory: 32Gi }, zones: [a, b] }
    - { name: spot, count: 8, capacity: { cpu: 8, memory: 32Gi }, zones: [a, b] }
  manifests: [shop.yaml]
---
apiVersion: fake-nodes/v1alpha1
kind: Scenario
spec:
  steps:
    - name: loss
      reclaim: { group: spot, percent: 50, notice: 5s }
    - wait: ready
      timeout: 3m
  expect:
    - pods.pending == 0
    - workloads.shop/web.minReady >= 12
