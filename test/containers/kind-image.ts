// A node image for kind that needs no registry: conda-forge's Kubernetes, with this machine's containerd and CNI plugins.
// kube-proxy and CoreDNS only sleep in it.
import { cpSync, mkdirSync, realpathSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import which from 'which';
import { findBinary } from '../../src/cluster/binaries/binaries.js';
import { KUBERNETES_VERSION } from '../../src/api/versions.js';
import { inHome, save } from '../support/files.js';
import { addProgram, ENGINE, importImage } from './images.js';

export const NODE_IMAGE_PREFIX = 'localhost/test-kind';

/** The one image that the node holds. It has a shell, and is also known by the name of each of kubeadm's images. */
export const POD_IMAGE = 'localhost/test/pod:1';

const PATH = 'PATH=/usr/local/bin:/bin';

/** conda-forge's etcd is older than the flags that kubeadm gives it, and than the paths of its probes, which `INIT` replaces. */
const ETCD = `for flag; do
  shift
  case $flag in --feature-gates=* | --watch-progress*) ;; *) set -- "$@" "$flag" ;; esac
done
exec real-etcd "$@"`;

const INIT = `trap exit TERM
mount -o rshared /
if [ -e /sys/fs/cgroup/cgroup.controllers ]; then
  mkdir -p /sys/fs/cgroup/init && echo $$ > /sys/fs/cgroup/init/cgroup.procs
  echo '+cpu +cpuset +memory +pids' > /sys/fs/cgroup/cgroup.subtree_control
fi
# The certificates name the node's first address, and the engine may give it another at a restart.
if [ -e /var/address ]; then ip address add "$(cat /var/address)" dev lo; else hostname -i | cut -d ' ' -f 1 > /var/address; fi
containerd > /var/containerd.log 2>&1 &
until ctr version > /dev/null 2>&1; do sleep 0.2; done
echo 'Reached target Multi-User System'
[ -e /var/loaded ] || { ctr --namespace k8s.io images import /pod.tar && touch /var/loaded; }
until [ -e /var/lib/kubelet/config.yaml ] && [ -e /etc/kubernetes/kubelet.conf ]; do sleep 0.2; done
sed -i 's#/livez#/health#; s#/readyz#/health#' /etc/kubernetes/manifests/etcd.yaml
while :; do
  kubelet --config /var/lib/kubelet/config.yaml --kubeconfig /etc/kubernetes/kubelet.conf \\
    --cgroup-driver cgroupfs --cgroup-root '' --cgroups-per-qos=false --enforce-node-allocatable '' \\
    --feature-gates KubeletInUserNamespace=true >> /var/kubelet.log 2>&1 &
  wait $!
  sleep 1
done`;

const CONTAINERD = `version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${POD_IMAGE}"
restrict_oom_score_adj = true
cni.bin_dir = "/opt/cni/bin"`;

export async function importNodeImage() {
  const servers = dirname((await findBinary('kube-apiserver', {})).path);
  await savePodImage(servers, inHome('node/pod.tar'));

  const root = await rootWithShell('node');
  for (const program of [
    'containerd',
    'containerd-shim-runc-v2',
    'ctr',
    'runc',
    'kubectl',
    'mount',
    'umount',
  ])
    await addProgram(which.sync(program), root, `usr/local/bin/${program}`);
  for (const program of ['kubeadm', 'kubelet'])
    await addProgram(join(servers, program), root, `usr/local/bin/${program}`);
  for (const plugin of ['ptp', 'host-local', 'portmap', 'loopback'])
    await addProgram(`/usr/lib/cni/${plugin}`, root, `opt/cni/bin/${plugin}`);
  await addProgram(which.sync('iptables-legacy'), root, 'usr/local/bin/iptables');
  const extensions = realpathSync(`/usr/lib/${(await execa('uname', ['-m'])).stdout}-linux-gnu/xtables`);
  cpSync(extensions, join(root, extensions), { recursive: true, dereference: true });
  save('node/etc/containerd/config.toml', CONTAINERD);
  save('node/etc/passwd', 'root:x:0:0::/root:/bin/sh\n');
  save('node/etc/os-release', 'ID=test\n');
  save('node/kind/version', `v${KUBERNETES_VERSION}`);
  save('node/kind/manifests/default-storage.yaml', {
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: 'storage' },
  });
  saveScript('node/init', INIT);
  await importImage(root, `${NODE_IMAGE_PREFIX}/node:v${KUBERNETES_VERSION}`, [PATH], '/init');
}

async function savePodImage(servers, archive) {
  const root = await rootWithShell('pod');
  for (const server of ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'])
    await addProgram(join(servers, server), root, `usr/local/bin/${server}`);
  await addProgram(
    (await findBinary('etcd', { etcdVersion: '3.4.16' })).path,
    root,
    'usr/local/bin/real-etcd',
  );
  saveScript('pod/usr/local/bin/etcd', ETCD);
  saveScript('pod/usr/local/bin/kube-proxy', 'trap exit TERM; sleep 86400 & wait');
  await importImage(root, POD_IMAGE, [PATH], '/usr/local/bin/kube-proxy');

  const list = ['config', 'images', 'list', `--kubernetes-version=v${KUBERNETES_VERSION}`];
  const names = (await execa(join(servers, 'kubeadm'), list)).stdout.split('\n');
  for (const name of names) await execa(ENGINE, ['tag', POD_IMAGE, name]);
  mkdirSync(dirname(archive), { recursive: true });
  await execa(ENGINE, ['save', '--output', archive, POD_IMAGE, ...names]);
  await execa(ENGINE, ['rmi', POD_IMAGE, ...names]);
}

async function rootWithShell(folder) {
  const root = inHome(folder);
  await addProgram(which.sync('busybox'), root, 'bin/busybox');
  for (const applet of (await execa('busybox', ['--list'])).stdout.split('\n'))
    if (applet !== 'busybox') symlinkSync('busybox', join(root, 'bin', applet));
  return root;
}

function saveScript(path, script) {
  save(path, `#!/bin/sh\n${script}\n`, 0o755);
}
