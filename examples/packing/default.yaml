# The default scheduler config, which prefers the emptiest node.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
