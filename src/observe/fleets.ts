import { NODES } from '../api/resource.js';
import { fleetOf, fleetSelector } from '../fleet/labels.js';
import { unless } from '../kube/http/api-error.js';
import type { Client } from '../kube/http/client.js';
import { type HasMetadata, list } from '../kube/list.js';

/** A sentence that names the fleets which have nodes, for a user who asked for `wanted` in vain. Empty if there is none. */
export async function describeOtherFleets(client: Client, wanted: string): Promise<string> {
  const query = { labelSelector: fleetSelector(), metadataOnly: true };
  const found = await unless(
    [403],
    list(client, NODES, query, ({ metadata }: HasMetadata) => fleetOf(metadata)),
  );
  const names = [...new Set(found?.items)].filter((name) => name !== wanted).sort();
  return names.length > 0 ? ` The cluster has: ${names.join(', ')}.` : '';
}
