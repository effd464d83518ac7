import { keyOf, type LivePod } from '../../api/object.js';
import { CONFIG_MAPS, SECRETS } from '../../api/resource.js';
import { Informer } from '../../kube/watch/informer.js';
import type { PodContext } from '../context.js';
import type { Cause } from './container-state.js';

/** A Secret or ConfigMap without which a pod does not start. */
export interface RequiredMount {
  kind: 'secret' | 'configmap';
  name: string;
  /** The volume that mounts it. With none, it is for a container's environment. */
  volume?: string;
}

/** Knows which Secrets and ConfigMaps exist. It never reads what is in them. */
export class Mounts {
  readonly #existing: Record<RequiredMount['kind'], Informer<true>>;
  /** For each pod that is held, what it waits for. */
  readonly #waiting = new Map<string, string>();
  #retry: ((key: string) => void) | undefined;

  static async watch({ follow, pods }: PodContext): Promise<Mounts> {
    const options = { query: { metadataOnly: true }, keep: () => true as const };
    return new Mounts(
      { secret: await follow(SECRETS, options), configmap: await follow(CONFIG_MAPS, options) },
      pods,
    );
  }

  private constructor(existing: Record<RequiredMount['kind'], Informer<true>>, pods: Informer<LivePod>) {
    this.#existing = existing;
    pods.subscribe({ onChange: ({ key, now }) => now ?? this.#waiting.delete(key) });
    for (const [kind, informer] of Object.entries(existing))
      informer.subscribe({
        onChange: ({ key, before }) => {
          if (!before)
            for (const [pod, need] of this.#waiting) if (need === `${kind} ${key}`) this.#retry?.(pod);
        },
      });
  }

  /** `retry` is called with each waiting pod when the Secret or ConfigMap that it lacked is created. */
  onArrival(retry: (key: string) => void): void {
    this.#retry = retry;
  }

  holdOf(pod: LivePod): Cause | undefined {
    const keyFor = ({ name }: RequiredMount): string => keyOf({ name, namespace: pod.metadata.namespace });
    const missing = requiredMountsOf(pod).find((need) => !this.#existing[need.kind].cache.has(keyFor(need)));
    this.#waiting.delete(keyOf(pod.metadata));
    if (!missing) return undefined;
    this.#waiting.set(keyOf(pod.metadata), `${missing.kind} ${keyFor(missing)}`);
    const message = `${missing.kind} "${missing.name}" not found`;
    return missing.volume === undefined
      ? { reason: 'CreateContainerConfigError', message }
      : {
          reason: 'ContainerCreating',
          message: `MountVolume.SetUp failed for volume "${missing.volume}" : ${message}`,
        };
  }
}

/** Volumes come first, as a kubelet mounts them before it makes a container. */
export function requiredMountsOf({ spec }: LivePod): RequiredMount[] {
  const need = (
    kind: RequiredMount['kind'],
    source?: { name?: string; optional?: boolean },
    volume?: string,
  ): RequiredMount[] => (source?.name && !source.optional ? [{ kind, name: source.name, volume }] : []);
  const mounted = (spec?.volumes ?? []).flatMap(({ name, secret, configMap, projected }) =>
    [
      { secret: secret && { ...secret, name: secret.secretName }, configMap },
      ...(projected?.sources ?? []),
    ].flatMap((source) => [
      ...need('secret', source.secret, name),
      ...need('configmap', source.configMap, name),
    ]),
  );
  const read = [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])].flatMap(
    ({ envFrom = [], env = [] }) => [
      ...envFrom.flatMap(({ secretRef, configMapRef }) => [
        ...need('secret', secretRef),
        ...need('configmap', configMapRef),
      ]),
      ...env.flatMap(({ valueFrom }) => [
        ...need('secret', valueFrom?.secretKeyRef),
        ...need('configmap', valueFrom?.configMapKeyRef),
      ]),
    ],
  );
  return [...mounted, ...read];
}
