# How does the cluster, or your operator, cope with 200 tenants of very different sizes that change all the time?
#   fake-nodes play --local -f examples/tenants/scenario.yaml
apiVersion: fake-nodes/v1alpha1
kind: Fleet
metadata:
  name: tenants
spec:
  nodes:
    - { name: node, count: 50 }
  objects:
    - name: tenant
      count: 0
      template: tenant.yaml.hbs
      labels:
        plan: '{{weighted "free" 80 "team" 18 "enterprise" 2}}'
      values: { revision: 0, extraReplicas: 0 }
---
apiVersion: fake-nodes/v1alpha1
kind: PodLifecycle
spec:
  rules:
    - startDelay: logNormal(1s, 0.5)
---
apiVersion: fake-nodes/v1alpha1
kind: Scenario
spec:
  steps:
    - name: onboarding
      together:
        - scale: { group: tenant, count: 200, rate: 5, arrivals: poisson }
        - wait: ready
    - together:
        # 50 times a second, some tenant changes its settings.
        - name: settings
          update:
            group: tenant
            percent: 5
            set: { revision: '{{revision}}' }
            every: 200ms
            for: 10m
        # Every five seconds, ten tenants add some pods or drop them again.
        - name: resizing
          update:
            group: tenant
            percent: 5
            set: { extraReplicas: '{{randomInt 0 3}}' }
            every: 5s
            for: 10m
    - wait: ready
  expect:
    - steps.settings.lagSeconds.p99 <= 2s
    - pods.pending == 0
