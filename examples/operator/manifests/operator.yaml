# The install manifest that an operator's authors would publish. With --install, the program that runs on your machine
# takes the place of the Deployment.
apiVersion: v1
kind: Namespace
metadata:
  name: database-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: operator
  namespace: database-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: database-operator
rules:
  - { apiGroups: [''], resources: [pods], verbs: [list, watch, create] }
  - { apiGroups: [example.com], resources: [databases], verbs: [list, watch] }
  - { apiGroups: [example.com], resources: [databases/status], verbs: [patch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: database-operator
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: database-operator }
subjects:
  - { kind: ServiceAccount, name: operator, namespace: database-system }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: operator
  namespace: database-system
spec:
  selector:
    matchLabels: { app: database-operator }
  template:
    metadata:
      labels: { app: database-operator }
    spec:
      serviceAccountName: operator
      containers:
        - name: operator
          image: registry.example.com/database-operator:1.0.0
          resources:
            limits: { memory: 256Mi }
