export const podSpec = (cpu = '1', more = {}) => ({
  containers: [{ name: 'main', image: 'app', resources: { requests: { cpu } } }],
  ...more,
});

export const deployment = (name, replicas, spec = podSpec()) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name },
  spec: {
    replicas,
    selector: { matchLabels: { app: name } },
    template: { metadata: { labels: { app: name } }, spec },
  },
});

export const budget = (name, maxUnavailable) => ({
  apiVersion: 'policy/v1',
  kind: 'PodDisruptionBudget',
  metadata: { name },
  spec: { maxUnavailable, selector: { matchLabels: { app: name } } },
});

export const schedulerConfig = (more = {}) => ({
  apiVersion: 'kubescheduler.config.k8s.io/v1',
  kind: 'KubeSchedulerConfiguration',
  ...more,
});

export const claim = (name, more = {}) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } }, ...more },
});

export const mounting = (claimName, more = {}) =>
  podSpec('0', { volumes: [{ name: 'data', persistentVolumeClaim: { claimName } }], ...more });
