# How many nodes does cluster-autoscaler add for a burst of pods, what do they cost, and how soon are they removed?
# You need the cluster-autoscaler program and its rendered chart. docs/guides/autoscalers.md says how to get both.
#   fake-nodes play --local -f examples/cluster-autoscaler/scenario.yaml --set program=$PWD/cluster-autoscaler --set manifest=$PWD/cluster-autoscaler.yaml
apiVersion: fake-nodes/v1alpha1
kind: Fleet
metadata:
  name: burst
spec:
  objects:
    - { name: web, count: 0, template: web.yaml.hbs }
---
apiVersion: fake-nodes/v1alpha1
kind: Scenario
spec:
  controllers:
    - name: cluster-autoscaler
      run:
        - '{{values.program}}'
        - --cloud-provider=kwok
        - --kubeconfig=$(KUBECONFIG)
        - --address=127.0.0.1:8085
        - --leader-elect=false
        - --scale-down-delay-after-add=0s
        - --scale-down-unneeded-time={{default values.idle "10s"}}
      install: ['{{values.manifest}}', provider.yaml]
      env: { KWOK_PROVIDER_MODE: local, KWOK_PROVIDER_CONFIGMAP: provider-settings }
      ready: http://127.0.0.1:8085/health-check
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
