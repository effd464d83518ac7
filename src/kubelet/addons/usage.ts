import { controllerOf, keyOf, type TextMap, type LivePod } from '../../api/object.js';
import { quantityAsNumber } from '../../api/quantity.js';
import { workloadOf } from '../../api/resource.js';
import { isReady, type Container, lastingContainers, statusOf } from '../../api/status.js';
import { type LifecycleRule, parseUsage } from '../../config/lifecycle-schema.js';
import { messageOf } from '../../errors.js';
import { MiB } from '../../limits.js';
import { groupBy } from '../../maps.js';
import { compileRules } from '../pod/lifecycle.js';

/** CPU in cores, and memory in bytes. */
export type Usage = Record<'cpu' | 'memory', number>;

const LOAD_ANNOTATION = 'fake-nodes/load-cpu';

const IDLE: Usage = { cpu: 0.001, memory: MiB };

/** What each running container of a pod uses. `readyReplicas` share the workload's load, and is undefined if this pod is not ready. */
export type UsageOf = (pod: LivePod, readyReplicas: number | undefined) => { name: string; usage: Usage }[];

export function compileUsage(rules: LifecycleRule[], onProblem: (problem: string) => void): UsageOf {
  const ruleOf = compileRules(rules, ({ usage = {} }) => ({
    cpu: usage.cpu === undefined ? undefined : parseUsage(usage.cpu),
    memory: usage.memory === undefined ? undefined : parseUsage(usage.memory),
  }));
  const annotated = ({ metadata }: LivePod, key: string): number | undefined => {
    const text = metadata.annotations?.[key];
    try {
      return text === undefined ? undefined : quantityAsNumber(text);
    } catch (error) {
      onProblem(`pod ${keyOf(metadata)}: ${key} is ignored: ${messageOf(error)}`);
      return undefined;
    }
  };

  return (pod, readyReplicas) => {
    const rule = ruleOf(pod);
    const usual = ({ resources }: Container, resource: keyof Usage): number => {
      const [stated, request] = [rule?.[resource], resources?.requests?.[resource]];
      const ruled =
        stated && ('amount' in stated ? stated.amount : request && stated.share * quantityAsNumber(request));
      return (
        annotated(pod, `kwok.x-k8s.io/usage-${resource}`) ??
        (typeof ruled === 'number' ? ruled : IDLE[resource])
      );
    };
    const load = readyReplicas === undefined ? undefined : annotated(pod, LOAD_ANNOTATION);
    const cpuOf = (container: Container): number => {
      if (load === undefined) return usual(container, 'cpu');
      return container === pod.spec?.containers[0] ? load / (readyReplicas ?? 1) : 0;
    };
    return lastingContainers(pod)
      .filter(({ name }) => statusOf(pod, name)?.state?.running)
      .map((container) => ({
        name: container.name,
        usage: { cpu: cpuOf(container), memory: usual(container, 'memory') },
      }));
  };
}

/** Returns a function that counts the Ready pods of a pod's workload among `pods`, or gives undefined if that pod is not Ready. */
export function countReadyReplicas(pods: LivePod[]): (pod: LivePod) => number | undefined {
  const serves = (pod: LivePod): boolean => isReady(pod) && !pod.metadata.deletionTimestamp;
  const workloadFor = ({ metadata }: LivePod): string =>
    workloadOf(metadata) ?? controllerOf(metadata)?.uid ?? metadata.uid;
  const workloads = groupBy(pods.filter(serves), workloadFor);
  return (pod) => (serves(pod) ? workloads.get(workloadFor(pod))?.length : undefined);
}

/** The autoscaler rounds up to thousandths of a core, which would make a shared load more than it is. */
export function formatUsage({ cpu, memory }: Usage): TextMap {
  return { cpu: `${Math.floor(1000 * cpu + 1e-6)}m`, memory: `${Math.round(memory / 1024)}Ki` };
}
