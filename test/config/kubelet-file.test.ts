import { expect, test } from 'vitest';
import { defineFleet } from '../../src/library/fleet.js';
import { save } from '../support/files.js';
import { objectsOf } from '../support/fleets.js';

async function nodeWith(text, more = {}) {
  const [node] = await objectsOf({
    nodes: [{ name: 'n', kubeletConfiguration: save('kubelet.yaml', text), ...more }],
  });
  return node;
}

test.each([
  ['YAML', 'kind: KubeletConfiguration\nsystemReserved: { cpu: 500m }\ncgroupDriver: systemd'],
  ['JSON', '{"kind":"KubeletConfiguration","systemReserved":{"cpu":"500m"}}'],
  ['no kind', 'systemReserved: { cpu: 0.5 }'],
  [
    'kubeadm',
    'kind: ClusterConfiguration\n---\nkind: KubeletConfiguration\nsystemReserved: { cpu: 500m }\n---\nkind: KubeProxyConfiguration',
  ],
  [
    'a bootstrap template',
    'spec: { template: { spec: { kubeletConfiguration: { systemReserved: { cpu: 500m } } } } }',
  ],
  [
    'the files of a Cluster API template',
    'spec:\n  files:\n    - content: |\n        kind: KubeletConfiguration\n        systemReserved: { cpu: 500m }\n  nodeRegistration: { kubeletExtraArgs: { config: /k.yaml } }',
  ],
  [
    "kubeadm's ConfigMap",
    { kind: 'ConfigMap', data: { kubelet: 'kind: KubeletConfiguration\nsystemReserved: { cpu: 500m }' } },
  ],
  [
    'patches, of which the later wins',
    {
      files: ['cpu: 1', 'cpu: 500m', 'memory: 1Gi'].map((part) => ({
        content: `kind: KubeletConfiguration\nsystemReserved: { ${part} }`,
      })),
    },
  ],
  [
    'a flag that is repeated',
    'nodeRegistration: { kubeletExtraArgs: [{ name: kube-reserved, value: cpu=500m }, { name: kube-reserved, value: memory=1Gi }] }',
  ],
  [
    'flags in a map',
    'spec: { joinConfiguration: { nodeRegistration: { kubeletExtraArgs: { system-reserved: cpu=500m } } } }',
  ],
  [
    'flags in a list',
    'nodeRegistration: { kubeletExtraArgs: [{ name: system-reserved, value: cpu=500m }, { name: v, value: "${V=2}" }] }',
  ],
])('settings are found in %s', async (_, text) =>
  expect((await nodeWith(text)).status.allocatable.cpu).toBe('31500m'),
);

test('flags beat the file, and bring labels and taints', async () => {
  const node = await nodeWith(`kind: KubeletConfiguration
maxPods: 10
port: 10251
---
kind: JoinConfiguration
nodeRegistration:
  kubeletExtraArgs: { max-pods: "20", node-labels: "a=b,c=", register-with-taints: "t=v:NoExecute", eviction-hard: memory.available<1Gi }`);
  expect(node).toMatchObject({
    metadata: { labels: { a: 'b', c: '' } },
    spec: { taints: expect.arrayContaining([{ key: 't', value: 'v', effect: 'NoExecute' }]) },
    status: {
      allocatable: { pods: '20', memory: '255Gi' },
      daemonEndpoints: { kubeletEndpoint: { Port: 10251 } },
    },
  });
});

test('both documents reach a template whole', async () => {
  const template = save(
    'node.hbs',
    `apiVersion: v1
kind: Node
metadata:
  annotations:
    both: {{kubeletConfiguration.cgroupDriver}} {{kubeProxyConfiguration.ipvs.scheduler}}`,
  );
  const node = await nodeWith(
    'kind: KubeletConfiguration\ncgroupDriver: systemd\n---\nkind: KubeProxyConfiguration\nipvs: { scheduler: rr }',
    { template },
  );
  expect(node.metadata.annotations.both).toBe('systemd rr');
});

test.each([
  ['kind: KubeletConfiguration\nsystemReserverd: { cpu: 1 }', 'Did you mean "systemReserved"?'],
  ['nodeRegistration: { kubeletExtraArgs: { max-pod: "1" } }', 'Did you mean "max-pods"?'],
  ['kubeReserved: { cpu: 33 }', '33 of cpu is reserved, but the capacity is only 32'],
  [
    'data:\n  kubelet: |\n    kind: KubeletConfiguration\n    maxPods: many',
    'kubelet.yaml:4:14  maxPods: expected',
  ],
  ['kind: Service', 'found no KubeletConfiguration'],
  ['maxPods: 1\n---\nmaxPods: 2', 'these settings differ'],
])('%j is refused', (text, message) => expect(nodeWith(text)).rejects.toThrow(message));

test.each([
  ['nodeRegistration: { kubeletExtraArgs: { config: /k.yaml } }', 'that file is not here'],
  [
    'nodeRegistration: {}\nfile: "kind: KubeletConfiguration\\nmaxPods: ${MAX}"',
    'These settings are not counted',
  ],
  ['maxPods: 1\nscript: |\n  cat > k.yaml <<END\n  kind: KubeletConfiguration\n  END', 'is no plain YAML'],
  ['maxPods: 1\nfile: "kind: KubeletConfiguration\\nmaxPods: 2"', 'ignored, since'],
])('settings that cannot be taken from %j are warned of', async (text, warning) => {
  const { warnings } = await defineFleet({
    nodes: [{ name: 'n', kubeletConfiguration: save('kubelet.yaml', text) }],
  });
  expect(warnings).toEqual([expect.stringContaining(warning)]);
});
