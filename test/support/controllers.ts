import { inProject } from './files.js';

export const KNOWN_CONTROLLER = [process.execPath, inProject('test/support/known-controller.js')];

export const WIDGET_CRD = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'widgets.example.com' },
  spec: {
    group: 'example.com',
    names: { kind: 'Widget', plural: 'widgets' },
    scope: 'Namespaced',
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
};

export const WIDGET = { apiVersion: 'example.com/v1', kind: 'Widget', spec: {} };

/** A manifest as a controller's authors publish it, whose account may do everything to these resources. */
export function manifestOf(resources = ['pods', 'widgets'], container = {}) {
  const [rbac, metadata] = ['rbac.authorization.k8s.io/v1', { name: 'known', namespace: 'known-system' }];
  const containers = [
    { name: 'manager', image: 'known', resources: { limits: { memory: '200Mi' } }, ...container },
  ];
  return [
    WIDGET_CRD,
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: metadata.namespace } },
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
    {
      apiVersion: rbac,
      kind: 'ClusterRole',
      metadata: { name: 'known' },
      rules: [{ apiGroups: ['*'], resources, verbs: ['*'] }],
    },
    {
      apiVersion: rbac,
      kind: 'ClusterRoleBinding',
      metadata: { name: 'known' },
      roleRef: { kind: 'ClusterRole', name: 'known' },
      subjects: [{ kind: 'ServiceAccount', ...metadata }],
    },
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata,
      spec: { template: { spec: { serviceAccountName: 'known', containers } } },
    },
  ];
}

/** A webhook for new Widgets, behind a Service that leads to the container port named `hooks`. */
export const WEBHOOK_OBJECTS = [
  {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: 'hooks', namespace: 'known-system' },
    spec: { ports: [{ port: 443, targetPort: 'hooks' }] },
  },
  {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'MutatingWebhookConfiguration',
    metadata: { name: 'known' },
    webhooks: [
      {
        name: 'widgets.example.com',
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        clientConfig: { service: { name: 'hooks', namespace: 'known-system', path: '/mutate-widget' } },
        rules: [
          { apiGroups: ['example.com'], apiVersions: ['v1'], operations: ['CREATE'], resources: ['widgets'] },
        ],
      },
    ],
  },
];
