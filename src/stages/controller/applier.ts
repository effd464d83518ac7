import { type KubeObject, type Live, typeId } from '../../api/object.js';
import { NODES, PODS, type Resource } from '../../api/resource.js';
import { InputError } from '../../errors.js';
import { isFakeNode } from '../../fleet/labels.js';
import { discoverKind } from '../../kube/discovery.js';
import { hasStatus } from '../../kube/http/api-error.js';
import type { Client } from '../../kube/http/client.js';
import { get, patch, post } from '../../kube/operations.js';
import type { NodeContext } from '../../kubelet/context.js';
import { fieldsOf } from '../../maps.js';
import type { ApplyAction } from '../compile/actions.js';
import type { ResourceRef } from '../compile/schema.js';
import { isOurs, madeByStage, type StageScope } from './context.js';

/** Does the `apply` of a Stage: creates an object, or patches the one that is there if that may be touched. */
export class Applier {
  readonly #context: NodeContext;
  readonly #stageScope: StageScope;
  readonly #resources = new Map<string, Promise<Resource>>();

  constructor(context: NodeContext, stageScope: StageScope) {
    this.#context = context;
    this.#stageScope = stageScope;
  }

  /** The object in the namespace where it will be. */
  async place(object: KubeObject, besideIn = 'default'): Promise<KubeObject> {
    const { namespaced } = await this.#resourceOf(object);
    const namespace = namespaced ? object.metadata.namespace || besideIn : undefined;
    return { ...object, metadata: { ...object.metadata, namespace } };
  }

  async apply(client: Client, placed: KubeObject, { method, subresource }: ApplyAction): Promise<void> {
    const resource = await this.#resourceOf(placed);
    const isGuarded =
      this.#stageScope.isConfined || [NODES, PODS].some((own) => typeId(own) === typeId(resource));
    const annotations = {
      ...placed.metadata.annotations,
      ...madeByStage(placed.kind, this.#stageScope.fleet()),
    };
    const marked = isGuarded ? { ...placed, metadata: { ...placed.metadata, annotations } } : placed;
    if (!subresource && (await isCreated(post(client, resource, marked, { isStrict: false })))) return;

    const uid = isGuarded ? await this.#uidIfOurs(resource, placed) : undefined;
    const body = { ...placed, metadata: { ...placed.metadata, uid } };
    const { name, namespace } = placed.metadata;
    await patch(client, resource, { name, namespace }, { type: method, body }, subresource);
  }

  async #uidIfOurs(resource: Resource, { kind, metadata }: KubeObject): Promise<string> {
    const present = await get(this.#context.client, resource, metadata);
    const name = `${kind} "${metadata.name}"`;
    if (!present) throw new InputError(`there is no ${name} to patch`);
    if (this.#mayTouch(present)) return present.metadata.uid;
    const fix =
      kind === 'Node' || kind === 'Pod'
        ? ''
        : '. "fake-nodes run --yes" or "fake-nodes play --allow stages" lets Stages change it';
    throw new InputError(`${name} exists already and was not made by fake-nodes, so it is left alone${fix}`);
  }

  #mayTouch({ kind, metadata, spec }: Live): boolean {
    const { nodes } = this.#context;
    const fleet = this.#stageScope.fleet();
    if (isOurs(kind, metadata, fleet)) return true;
    if (kind === 'Node')
      return nodes.cache.has(metadata.name) || (fleet === undefined && isFakeNode(metadata));
    return kind === 'Pod' && nodes.cache.has(String(fieldsOf(spec).nodeName));
  }

  #resourceOf(target: ResourceRef): Promise<Resource> {
    const id = typeId(target);
    let resource = this.#resources.get(id);
    if (!resource) {
      this.#resources.set(id, (resource = this.#discover(target)));
      // A failed lookup is not cached, since the kind's CRD may yet come.
      resource.catch(() => this.#resources.delete(id));
    }
    return resource;
  }

  async #discover({ apiVersion, kind }: ResourceRef): Promise<Resource> {
    const resource = await discoverKind(this.#context.client, { apiVersion, kind });
    // To create a kind that is not stored, such as a Binding, is to act on some other object.
    if (!resource?.verbs.includes('patch'))
      throw new InputError(`the cluster stores no ${kind} in ${apiVersion}`);
    return resource;
  }
}

async function isCreated(creating: Promise<unknown>): Promise<boolean> {
  try {
    await creating;
    return true;
  } catch (error) {
    if (hasStatus(error, 409)) return false;
    throw error;
  }
}
