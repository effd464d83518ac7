# Each team has a quota of 8 cores, and may borrow the cores that the other team is not using.
apiVersion: kueue.x-k8s.io/v1beta1
kind: ResourceFlavor
metadata: { name: standard }
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: ClusterQueue
metadata: { name: research }
spec:
  cohort: company
  namespaceSelector: {}
  resourceGroups:
    - coveredResources: [cpu]
      flavors: [{ name: standard, resources: [{ name: cpu, nominalQuota: 8 }] }]
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: ClusterQueue
metadata: { name: product }
spec:
  cohort: company
  namespaceSelector: {}
  resourceGroups:
    - coveredResources: [cpu]
      flavors: [{ name: standard, resources: [{ name: cpu, nominalQuota: 8 }] }]
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: LocalQueue
metadata: { name: jobs, namespace: research }
spec: { clusterQueue: research }
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: LocalQueue
metadata: { name: jobs, namespace: product }
spec: { clusterQueue: product }
