# Which nodes does Karpenter start for a burst of pods, what do they cost, and how soon are they removed?
# You need Karpenter's kwok provider and its rendered chart. docs/guides/autoscalers.md says how to get both.
#   fake-nodes play --local -f examples/karpenter/scenario.yaml --set program=$PWD/karpenter --set manifest=$PWD/karpenter.yaml
apiVersion: fake-nodes/v1alpha1
kind: Fleet
metadata:
  name: burst
spec:
  objects:
    - { name: pool, template: node-pool.yaml.hbs }
    - { name: web, count: 0, template: web.yaml.hbs }
---
apiVersion: fake-nodes/v1alpha1
kind: Scenario
spec:
  controllers:
    - name: karpenter
      run: ['{{values.program}}']
      install: '{{values.manifest}}'
      env:
        DISABLE_LEADER_ELECTION: true
        # The chart of version 1.8 leaves one of its gates without a value, which Karpenter refuses.
        FEATURE_GATES: NodeRepair=false
      ready: http://127.0.0.1:8081/readyz
  steps:
    - name: burst
      together:
        - scale: { group: web, count: 10 }
        - wait: ready
    - name: scale-down
      together:
        - scale: { group: web, count: 2 }
        - wait: { stable: 1m }
  expect:
    - pods.pending == 0
