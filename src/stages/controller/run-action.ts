import { isDeepStrictEqual } from 'node:util';
import { keyOf, type Live } from '../../api/object.js';
import type { Resource } from '../../api/resource.js';
import { InputError } from '../../errors.js';
import { unless } from '../../kube/http/api-error.js';
import type { Client } from '../../kube/http/client.js';
import { type Patch, patch, remove, versionIn } from '../../kube/operations.js';
import { fieldsOf, isFields } from '../../maps.js';
import type { Action, StagePatch } from '../compile/actions.js';
import type { TemplateContext } from '../compile/template.js';
import type { StageContext } from './context.js';

/** A Stage at work on an object. */
export interface StageExecution {
  resource: Resource;
  /** The object as it was when the Stage matched, which is what all templates see. */
  object: Live;
  /** The newest that is known of the object. */
  latest: () => Live['metadata'];
  /** Whether nothing has changed the object since. */
  isUnchanged: boolean;
  templateContext: TemplateContext;
  streak: number;
}

/** Does one action. If that wrote to the object, it gives the version that resulted. */
export async function runAction(
  context: StageContext,
  action: Action,
  { resource, object, latest, isUnchanged, templateContext, streak }: StageExecution,
): Promise<string | undefined> {
  const { name, namespace, uid } = object.metadata;
  const client = clientFor(context, 'as' in action ? action.as : undefined);
  const counted = async <T>(writing: Promise<T>): Promise<T> => {
    const result = await writing;
    context.activity.writes.stage++;
    return result;
  };
  switch (action.type) {
    case 'event':
      context.recorder.record(resource, object.metadata, { component: 'fake-nodes' }, action.event);
      return undefined;
    case 'delete':
      await unless([404, 409], counted(remove(client, resource, { name, namespace, uid }, 0)));
      return undefined;
    case 'finalizers': {
      const { finalizers: present = [], resourceVersion } = latest();
      const finalizers = action.change(present);
      if (isDeepStrictEqual(finalizers, present) && isUnchanged) return undefined;
      const change: Patch = { type: 'merge', body: { metadata: { finalizers } } };
      return versionIn(await counted(patch(client, resource, { name, namespace, resourceVersion }, change)));
    }
    case 'patch': {
      const change = action.render(object, templateContext);
      if (!change || (isUnchanged && change.type !== 'json' && holds(object, change.body))) return undefined;
      const writing = patch(client, resource, { name, namespace }, onlyFor(uid, change), action.subresource);
      return versionIn(await counted(writing));
    }
    case 'apply': {
      const rendered = action.render(object, templateContext);
      if (!rendered) return undefined;
      const placed = await context.applier.place(rendered, namespace);
      context.loops.mark(`${placed.kind} ${keyOf(placed.metadata)}`, streak);
      await counted(context.applier.apply(client, placed, action));
      return undefined;
    }
  }
}

function clientFor({ client }: StageContext, as: string | undefined): Client {
  if (as && client.connection.target.user.as)
    throw new InputError(`it would act as "${as}", but this connection already acts as another user`);
  // A patch that cannot be merged gets a 500, and trying that for a minute would hold other objects up.
  return { ...client, as, isFinal: ({ status }) => status === 500 };
}

/** Whether a merge would plainly change nothing. */
function holds(present: unknown, wanted: unknown): boolean {
  if (wanted === null) return present === undefined;
  if (!isFields(wanted) || !isFields(present)) return isDeepStrictEqual(present, wanted);
  return Object.entries(wanted).every(([key, value]) => holds(present[key], value));
}

/** The server refuses the patch if the name has passed to a new object. */
function onlyFor(uid: string, { type, body }: StagePatch): Patch {
  return type === 'json'
    ? { type, body: [{ op: 'test', path: '/metadata/uid', value: uid }, ...body] }
    : { type, body: { ...body, metadata: { ...fieldsOf(body.metadata), uid } } };
}
