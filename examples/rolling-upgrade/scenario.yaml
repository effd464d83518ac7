# Which Deployment has too few ready pods while every node is replaced, and for how long?
# Only one of the Deployments has a PodDisruptionBudget.
#   fake-nodes play --local -f examples/rolling-upgrade/scenario.yaml
apiVersion: fake-nodes/v1alpha1
kind: Fleet
metadata:
  name: upgrade
spec:
  nodes:
    - { name: node, count: 6, zones: [a, b, c], kubeletVersion: v1.33.5 }
  manifests: [apps.yaml]
---
apiVersion: fake-nodes/v1alpha1
kind: PodLifecycle
spec:
  rules:
    - startDelay: 300ms
---
apiVersion: fake-nodes/v1alpha1
kind: Scenario
spec:
  steps:
    - roll: { surge: 3, kubeletVersion: v1.34.3 }
    - wait: ready
  expect:
    - workloads.default/guarded.minReady >= 10
