import { keyOf, type LiveNode, type LivePod, type Metadata } from '../../api/object.js';
import { parseSelector } from '../../api/selector.js';
import { timestamp } from '../../api/status.js';
import { expected, InputError } from '../../errors.js';
import { isUp } from '../../fleet/node/failure.js';
import { type Fields, groupBy } from '../../maps.js';
import type { PodContext } from '../context.js';
import { compileByFleet } from '../pod/lifecycle.js';
import type { Route } from './endpoint.js';
import { compileUsage, countReadyReplicas, formatUsage, type Usage, type UsageOf } from './usage.js';

const API_VERSION = 'metrics.k8s.io/v1beta1';
const PATH =
  /^\/apis\/metrics\.k8s\.io\/v1beta1(?:\/(?:namespaces\/([^/]+)\/)?(pods|nodes)(?:\/([^/]+))?)?\/?$/;

const DISCOVERY = {
  kind: 'APIResourceList',
  apiVersion: 'v1',
  groupVersion: API_VERSION,
  resources: [
    { name: 'nodes', kind: 'NodeMetrics', namespaced: false },
    { name: 'pods', kind: 'PodMetrics', namespaced: true },
  ].map((resource) => ({ ...resource, singularName: '', verbs: ['get', 'list'] })),
};

/** The autoscaler ignores a pod until it has been Ready for one window. Ours have their usage at once. */
const WINDOW = '1s';

interface Sample {
  metadata: Metadata & { creationTimestamp: string };
}

/** Serves what metrics-server does, for the pods that run on nodes which are up. */
export function metricsRoute({ nodes, pods, config, activity }: PodContext): Route {
  const usageOf = compileByFleet(config, nodes.cache, ({ lifecycle }) =>
    compileUsage(lifecycle?.rules ?? [], (problem) => activity.warn('usage', () => problem)),
  );
  const keysIn = pods.index(({ metadata }) => metadata.namespace ?? '');
  const isServing = (node: LiveNode | undefined): boolean => node !== undefined && isUp(node);
  const sampleOf = ({ name, namespace, labels }: Metadata): Sample & Fields => ({
    metadata: { name, namespace, labels, creationTimestamp: timestamp(Date.now()) },
    timestamp: timestamp(Date.now()),
    window: WINDOW,
  });

  function measure(namespace: string | undefined): {
    pods: LivePod[];
    containersOf: (pod: LivePod) => ReturnType<UsageOf>;
  } {
    const alive = [...(namespace === undefined ? pods.cache.keys() : keysIn(namespace))]
      .flatMap((key) => pods.cache.get(key) ?? [])
      .filter(
        ({ spec, status }) => status?.phase === 'Running' && isServing(nodes.cache.get(spec?.nodeName ?? '')),
      );
    const readyReplicasOf = countReadyReplicas(alive);
    return { pods: alive, containersOf: (pod) => usageOf(pod, readyReplicasOf(pod)) };
  }

  function podSamples(namespace: string | undefined, isWanted: (metadata: Metadata) => boolean): Sample[] {
    const { pods: alive, containersOf } = measure(namespace);
    return alive.flatMap((pod) => {
      const containers = (isWanted(pod.metadata) ? containersOf(pod) : []).map(({ name, usage }) => ({
        name,
        usage: formatUsage(usage),
      }));
      return containers.length > 0 ? { ...sampleOf(pod.metadata), containers } : [];
    });
  }

  function nodeSamples(isWanted: (metadata: Metadata) => boolean): Sample[] {
    const { pods: alive, containersOf } = measure(undefined);
    const admittedPods = groupBy(alive, ({ spec }) => spec?.nodeName ?? '');
    return [...nodes.cache.values()]
      .filter((node) => isUp(node) && isWanted(node.metadata))
      .map(({ metadata }) => {
        const containers = admittedPods.get(metadata.name)?.flatMap(containersOf) ?? [];
        const total = (resource: keyof Usage): number =>
          containers.reduce((sum, { usage }) => sum + usage[resource], 0);
        return { ...sampleOf(metadata), usage: formatUsage({ cpu: total('cpu'), memory: total('memory') }) };
      });
  }

  function answer(
    namespace: string | undefined,
    plural: string,
    name: string | undefined,
    query: URLSearchParams,
  ): [number, object] {
    const [byLabel, byField] = [
      parseSelector(query.get('labelSelector') ?? ''),
      parseSelector(query.get('fieldSelector') ?? ''),
    ];
    const isWanted = (metadata: Metadata): boolean =>
      (name ?? metadata.name) === metadata.name &&
      byLabel(metadata.labels) &&
      byField({ 'metadata.name': metadata.name, 'metadata.namespace': metadata.namespace ?? '' });
    const items = plural === 'pods' ? podSamples(namespace, isWanted) : nodeSamples(isWanted);
    const kind = plural === 'pods' ? 'PodMetrics' : 'NodeMetrics';
    items.sort((a, b) => (keyOf(a.metadata) < keyOf(b.metadata) ? -1 : 1));
    if (name === undefined)
      return [200, { apiVersion: API_VERSION, kind: `${kind}List`, metadata: {}, items }];
    if (items[0]) return [200, { apiVersion: API_VERSION, kind, ...items[0] }];
    return failure(
      404,
      'NotFound',
      `${kind.toLowerCase()}.metrics.k8s.io "${keyOf({ name, namespace })}" not found`,
    );
  }

  return ({ pathname, searchParams: query }, response) => {
    const [path, namespace, plural, name] = PATH.exec(pathname) ?? [];
    if (!path) return false;
    let reply: [number, object];
    try {
      if (response.req.method !== 'GET' || query.has('watch'))
        reply = failure(405, 'MethodNotAllowed', 'metrics support only the verbs get and list');
      else reply = plural ? answer(namespace, plural, name, query) : [200, DISCOVERY];
    } catch (error) {
      reply = failure(400, 'BadRequest', expected(error, InputError).message);
    }
    response.writeHead(reply[0], { 'content-type': 'application/json' }).end(JSON.stringify(reply[1]));
    return true;
  };
}

function failure(code: number, reason: string, message: string): [number, object] {
  return [code, { apiVersion: 'v1', kind: 'Status', status: 'Failure', code, reason, message }];
}
