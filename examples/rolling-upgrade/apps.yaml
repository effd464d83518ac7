apiVersion: apps/v1
kind: Deployment
metadata: { name: guarded }
spec:
  replicas: 12
  selector: { matchLabels: { app: guarded } }
  template:
    metadata: { labels: { app: guarded } }
    spec:
      containers:
        - { name: app, image: app, resources: { requests: { cpu: 2, memory: 4Gi } } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: guarded }
spec:
  maxUnavailable: 2
  selector: { matchLabels: { app: guarded } }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: unguarded }
spec:
  replicas: 12
  selector: { matchLabels: { app: unguarded } }
  template:
    metadata: { labels: { app: unguarded } }
    spec:
      containers:
        - { name: app, image: app, resources: { requests: { cpu: 2, memory: 4Gi } } }
