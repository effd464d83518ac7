# How long do the Jobs of two teams wait in Kueue when the teams share a quota?
# You need the Kueue program and its manifests. docs/guides/autoscalers.md says how to get both.
#   fake-nodes play --local -f examples/kueue/scenario.yaml --set program=$PWD/kueue --set manifest=$PWD/kueue.yaml
apiVersion: fake-nodes/v1alpha1
kind: Fleet
metadata:
  name: teams
spec:
  nodes:
    - { name: node, count: 2, capacity: { cpu: 16 } }
  manifests: queues.yaml
  objects:
    - { name: research, count: 0, namespace: research, template: job.yaml.hbs }
    - { name: product, count: 0, namespace: product, template: job.yaml.hbs }
---
apiVersion: fake-nodes/v1alpha1
kind: PodLifecycle
spec:
  rules:
    - runTime: 10s
---
apiVersion: fake-nodes/v1alpha1
kind: Scenario
spec:
  controllers:
    - name: kueue
      run: ['{{values.program}}', --config=kueue-config.yaml]
      install: '{{values.manifest}}'
      webhook: { certDir: certificates }
      ready: http://127.0.0.1:8081/readyz
  steps:
    # Research fills its own half of the quota, borrows the other half, and still has Jobs waiting.
    - scale: { group: research, count: 12 }
    - wait: 3s
    - scale: { group: product, count: 4 }
    - wait: finished
  expect:
    - queueSeconds.never == 0
