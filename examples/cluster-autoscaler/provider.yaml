# The settings of cluster-autoscaler's kwok provider, and a template node for each of its node groups.
apiVersion: v1
kind: ConfigMap
metadata: { name: provider-settings, namespace: kube-system }
data:
  config: |
    apiVersion: v1alpha1
    readNodesFrom: configmap
    configmap: { name: provider-nodes }
    nodegroups: { fromNodeLabelKey: pool }
    # Otherwise every pod would need a toleration of the taint kwok-provider.
    nodes: { skipTaint: true }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: provider-nodes, namespace: kube-system }
data:
  templates: |
    apiVersion: v1
    kind: List
    items:
      - apiVersion: v1
        kind: Node
        metadata:
          name: general
          labels:
            pool: general
            # A made-up price for an hour. Put in your own.
            eks-node-viewer/instance-price: "0.4"
          annotations:
            cluster-autoscaler.kwok.nodegroup/max-count: "50"
        status:
          capacity: { cpu: "8", memory: 32Gi, pods: "110" }
          allocatable: { cpu: 7900m, memory: 30Gi, pods: "110" }
