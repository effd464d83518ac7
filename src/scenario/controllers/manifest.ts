// Sorts the manifest that a controller's authors publish into what to apply, and what the program stands in for.
import { type KubeObject, type TextMap, typeId } from '../../api/object.js';
import { isQuantity, quantityAsNumber } from '../../api/quantity.js';
import {
  API_SERVICES,
  CRON_JOBS,
  DEPLOYMENTS,
  isBuiltIn,
  PODS,
  SERVICES,
  STATEFUL_SETS,
  WORKLOADS,
} from '../../api/resource.js';
import { InputError } from '../../errors.js';
import { type Fields, fieldsOf, itemsOf } from '../../maps.js';
import type { Warn } from '../../message.js';
import { definedResources } from '../../write/prerequisites.js';
import type { Manifest } from '../../yaml/manifests.js';

/** What the Deployment would give its program. */
export interface PodIdentity {
  namespace?: string;
  serviceAccount: string;
  env: TextMap;
  memoryLimit?: string;
}

export interface ControllerManifest {
  objects: Manifest[];
  webhookConfigurations: Manifest[];
  pod?: PodIdentity;
  /** The container port behind the Service of its webhooks, if the manifest tells. */
  webhookPort?: number;
}

const WEBHOOK_KINDS = ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'];
const RUNS_PODS = [...WORKLOADS, CRON_JOBS, PODS].map(({ kind }) => kind);
/** These variables describe the machine that the program runs on, so the container's would be wrong. */
const MACHINE_VARIABLES = /^(PATH|HOME|TMPDIR|KUBECONFIG|KUBERNETES_SERVICE_\w+)$/;

/** `name` is the controller's, and chooses among several Deployments. */
export function sortManifest(manifests: Manifest[], name: string, warn: Warn): ControllerManifest {
  const ofKind = (...kinds: string[]): Manifest[] =>
    manifests.filter(
      ({ fields }) => isBuiltIn(String(fields.apiVersion)) && kinds.includes(String(fields.kind)),
    );
  const defined = manifests.flatMap(({ fields }) => definedResources(fields as KubeObject)).map(typeId);
  // An APIService with no server behind it would break discovery for every client.
  const isLeftOut = ({ fields: { apiVersion, kind } }: Manifest): boolean =>
    typeof apiVersion === 'string' &&
    (isBuiltIn(apiVersion)
      ? kind === API_SERVICES.kind
      : !defined.includes(typeId({ apiVersion, kind: String(kind) })));
  const leftOut = manifests.filter(isLeftOut);
  if (leftOut.length > 0)
    warn(
      `these kinds in the manifest of ${name} are not applied, since nothing would serve them: ${[...new Set(leftOut.map(({ fields }) => fields.kind))].join(', ')}`,
    );

  const webhookConfigurations = ofKind(...WEBHOOK_KINDS);
  const unapplied = new Set([...leftOut, ...webhookConfigurations, ...ofKind(...RUNS_PODS)]);
  const workload = chooseWorkload(ofKind(DEPLOYMENTS.kind, STATEFUL_SETS.kind), name);
  return {
    objects: manifests.filter((manifest) => !unapplied.has(manifest)),
    webhookConfigurations,
    pod: workload && identityIn(workload),
    webhookPort: workload && findWebhookPort(webhookConfigurations, ofKind(SERVICES.kind), workload),
  };
}

function chooseWorkload(workloads: Manifest[], name: string): Fields | undefined {
  const names = workloads.map(({ fields }) => String(fieldsOf(fields.metadata).name));
  const chosen = workloads.length > 1 ? workloads[names.indexOf(name)] : workloads[0];
  if (chosen || workloads.length === 0) return chosen?.fields;
  throw new InputError(
    `the manifest has several Deployments. Give the controller the name of the Deployment that it replaces: ${names.join(', ')}`,
  );
}

function identityIn(workload: Fields): PodIdentity {
  const { name, namespace } = fieldsOf(workload.metadata) as Partial<TextMap>;
  const { serviceAccountName, serviceAccount = 'default' } = podSpecOf(workload);
  const { env, resources } = mainContainerOf(workload);
  const limits = fieldsOf(fieldsOf(resources).limits);
  const { memory } = limits;
  const fields = new Map([
    ['metadata.name', name],
    ['metadata.namespace', namespace],
  ]);
  const variables = itemsOf(env).flatMap(({ name: key, value, valueFrom }) => {
    const { fieldRef, resourceFieldRef } = fieldsOf(valueFrom);
    const text =
      value ??
      fields.get(String(fieldsOf(fieldRef).fieldPath)) ??
      limitFor(fieldsOf(resourceFieldRef), limits);
    return typeof text === 'string' && !MACHINE_VARIABLES.test(String(key))
      ? [[String(key), text] as const]
      : [];
  });
  return {
    namespace,
    serviceAccount: String(serviceAccountName ?? serviceAccount),
    env: Object.fromEntries(variables),
    memoryLimit: typeof memory === 'string' || typeof memory === 'number' ? String(memory) : undefined,
  };
}

/** What a `resourceFieldRef` to a limit gives. Go programs take `GOMEMLIMIT` so, which changes how much memory they use. */
function limitFor({ resource, divisor = 1 }: Fields, limits: Fields): string | undefined {
  const limit = limits[/^limits\.(.+)/.exec(String(resource))?.[1] ?? ''];
  const [amount, unit] = [limit, divisor].map((text) =>
    isQuantity(String(text)) ? quantityAsNumber(String(text)) : undefined,
  );
  return amount === undefined ? undefined : String(Math.ceil(amount / (unit || 1)));
}

function findWebhookPort(
  configurations: Manifest[],
  services: Manifest[],
  workload: Fields,
): number | undefined {
  const [webhook] = configurations.flatMap(({ fields }) => itemsOf(fields.webhooks));
  const { name, port = 443 } = fieldsOf(fieldsOf(webhook?.clientConfig).service);
  const service = services.find(({ fields }) => fieldsOf(fields.metadata).name === name);
  const { targetPort } =
    itemsOf(fieldsOf(service?.fields.spec).ports).find((each) => each.port === port) ?? {};
  const named = itemsOf(mainContainerOf(workload).ports).find((each) => each.name === (targetPort ?? null));
  const found = named?.containerPort ?? targetPort;
  return typeof found === 'number' ? found : undefined;
}

function podSpecOf(workload: Fields): Fields {
  return fieldsOf(fieldsOf(fieldsOf(workload.spec).template).spec);
}

/** The container that kubectl would choose. Kubebuilder long put a proxy before the one that it calls `manager`. */
function mainContainerOf(workload: Fields): Fields {
  const { annotations } = fieldsOf(fieldsOf(fieldsOf(workload.spec).template).metadata);
  const wanted = fieldsOf(annotations)['kubectl.kubernetes.io/default-container'] ?? 'manager';
  const containers = itemsOf(podSpecOf(workload).containers);
  return containers.find(({ name }) => name === wanted) ?? containers[0] ?? {};
}
