// Finds webhooks, admission policies and quotas. They judge each write, so one object's dry run cannot stand for another's.
import { apiGroupOf, RESOURCE_QUOTAS, type Resource } from '../../api/resource.js';
import { discoverGroup } from '../../kube/discovery.js';
import type { Client } from '../../kube/http/client.js';
import { list, listMetadata } from '../../kube/list.js';
import { type Fields, fieldsOf, itemsOf } from '../../maps.js';

export type Operation = 'CREATE' | 'UPDATE' | 'DELETE';

/** The name of a webhook or admission policy that may want to see these operations. Its selectors are not consulted. */
export async function findAdmissionWebhook(
  client: Client,
  resource: Resource,
  operations: Operation[],
): Promise<string | undefined> {
  for (const kind of await discoverGroup(client, 'admissionregistration.k8s.io')) {
    const pick = (object: Fields & { metadata: { name: string } }): string | undefined =>
      rulesOf(object).some((rule) => covers(rule, resource, operations)) ? object.metadata.name : undefined;
    const [name] = await list(client, kind, {}, pick);
    if (name !== undefined) return `the ${kind.kind} "${name}"`;
  }
  return undefined;
}

export async function namespacesWithQuota(client: Client): Promise<Set<string | undefined>> {
  return new Set((await listMetadata(client, RESOURCE_QUOTAS)).map(({ namespace }) => namespace));
}

function rulesOf({ webhooks, spec }: Fields): Fields[] {
  return [
    ...itemsOf(webhooks).flatMap(({ rules }) => itemsOf(rules)),
    ...itemsOf(fieldsOf(fieldsOf(spec).matchConstraints).resourceRules),
  ];
}

/** Whether a rule covers this resource. Its status counts too, since a pod that is stored as Running skips that write. */
function covers(rule: Fields, { apiVersion, plural }: Resource, operations: Operation[]): boolean {
  const names = (field: unknown, wanted: string[]): boolean =>
    Array.isArray(field) && field.some((text) => text === '*' || wanted.includes(String(text)));
  const resources = [plural, '*'].flatMap((name) => [name, `${name}/*`, `${name}/status`]);
  return (
    names(rule.apiGroups, [apiGroupOf(apiVersion)]) &&
    names(rule.resources, resources) &&
    names(rule.operations, operations)
  );
}
