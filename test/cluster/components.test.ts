import { expect, test } from 'vitest';
import { invocationOf } from '../../src/cluster/components/flags.js';

/** The API server's flags about etcd, once etcd has been started. */
function storageFlags(workdir, name = 'etcd', key = 'log-level') {
  const componentsPatches = [{ name, extraArgs: [{ key, value: 'x' }], extraEnvs: [] }];
  const state = {
    workdir,
    settings: { kwok: {}, kwokctl: {}, componentsPatches },
    ports: { etcd: 1 },
    processes: {},
  };
  state.processes.etcd = invocationOf('etcd', state);
  return invocationOf('kube-apiserver', state).args.filter((arg) => /^--etcd-(servers|cafile)=/.test(arg));
}

test('etcd is reached by its socket, unless a path or a patch stands in the way', () => {
  expect(storageFlags('/w')).toEqual(['--etcd-servers=unix:///w/etcd-socket/etcd:0']);
  for (const [workdir, ...patch] of [
    ['/My Files'],
    [`/${'w'.repeat(100)}`],
    ['/w', 'etcd', 'data-dir'],
    ['/w', 'kube-apiserver', 'etcd-servers-overrides'],
  ])
    expect(storageFlags(workdir, ...patch)).toEqual([
      '--etcd-servers=https://127.0.0.1:1',
      `--etcd-cafile=${workdir}/pki/ca.crt`,
    ]);
});
