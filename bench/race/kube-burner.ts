import { availableParallelism } from 'node:os';
import { FLEET_LABEL } from '../../src/fleet/labels.js';
import { run, save } from '../testbed.js';
import { type Cluster, type Entrant, goTemplate, type Load } from './entrant.js';

/**
 * It limits its rate, but not its requests in flight. With no limit they pile up, and the job is slower.
 * These rates, for each core, must be somewhat above what the cluster can take, or the race would time the limit.
 */
const RATES = { Node: 400, Pod: 200 };
/** For nodes alone, a rate that is just what the cluster takes can be faster still. */
const GENTLE_NODE_RATE = 300;

/** All that it would do beside the writes is off. */
const JOB = {
  ...{ burst: 50, jobIterations: 1, namespace: 'default', namespacedIterations: false },
  ...{ cleanup: false, preLoadImages: false, verifyObjects: false, waitWhenFinished: false },
};

/** kube-burner at each of its settings. It has no cluster and no kubelet of its own, so it is given those of `up`. */
export function kubeBurners(load: Load, up: Entrant['up'], program: string): Entrant[] {
  const gentle = kubeBurner(load, up, program, { ...RATES, Node: GENTLE_NODE_RATE });
  return [
    kubeBurner(load, up, program, RATES),
    { ...gentle, name: 'kube-burner, lower rate', isForNodesOnly: true },
  ];
}

function kubeBurner(load: Load, up: Entrant['up'], program: string, rates: typeof RATES): Entrant {
  const qpsFor = (kind: keyof typeof RATES): number => rates[kind] * availableParallelism();
  const play = async ({ kubeconfig }: Cluster, jobs: object[]): Promise<string> => {
    const named = jobs.map((job, index) => ({ name: `job-${index}`, ...JOB, ...job }));
    const config = await save('kube-burner.json', JSON.stringify({ jobs: named }, undefined, 1));
    return run([
      program,
      'init',
      '-c',
      config,
      '--kubeconfig',
      kubeconfig,
      '--skip-log-file',
      '--log-level=warn',
    ]);
  };
  const create = async (cluster: Cluster, what: keyof Load['samples'], replicas: number): Promise<string> => {
    const objectTemplate = await save(
      'kube-burner-object.yaml',
      goTemplate(load, load.samples[what], '(sub .Replica 1)'),
    );
    return play(cluster, [
      { qps: qpsFor(what === 'node' ? 'Node' : 'Pod'), objects: [{ objectTemplate, replicas }] },
    ]);
  };
  const deletion = (kind: keyof typeof RATES): object => ({
    qps: qpsFor(kind),
    jobType: 'delete',
    objects: [{ kind, apiVersion: 'v1', labelSelector: { [FLEET_LABEL]: 'fake' } }],
  });
  return {
    name: 'kube-burner',
    up,
    createNodes: (cluster) => create(cluster, 'node', load.nodes),
    createPods: (cluster, placement) => create(cluster, placement, load.pods),
    deleteAll: (cluster) => play(cluster, [deletion('Pod'), deletion('Node')]),
  };
}
