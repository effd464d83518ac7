import * as z from 'zod';
import { parseQuantity } from '../api/quantity.js';
import { NODES } from '../api/resource.js';
import { InputError, messageOf } from '../errors.js';
import { fieldsOf } from '../fields.js';
import type { Client } from '../kube/client.js';
import { list } from '../kube/list.js';
import { LIMITS, MiB } from '../limits.js';
import { BETWEEN_OBJECTS, inlineDocument, parseDocuments, type SourceDocument } from '../yaml/document.js';
import { displayName, readText } from '../yaml/read.js';
import { checkedBy } from '../yaml/scalars.js';
import { text, textMap, validate } from '../yaml/schema.js';

const quantities = textMap(String, checkedBy(parseQuantity));
const texts = z.record(z.string(), text).optional();

/** What a clone needs of a Node. */
const nodeSchema = z.object({
  kind: z.literal('Node').optional(),
  metadata: z.object({ name: text, labels: texts, annotations: texts }),
  spec: z
    .object({
      providerID: text.optional(),
      taints: z.array(z.object({ key: text, value: text.optional(), effect: text })).default([]),
    })
    .prefault({}),
  status: z
    .object({
      capacity: quantities.default({}),
      allocatable: quantities.optional(),
      addresses: z.array(z.object({ address: text })).default([]),
    })
    .prefault({}),
});

export type SourceNode = z.output<typeof nodeSchema>;

export async function nodesOfCluster(client: Client): Promise<SourceNode[]> {
  return (await list(client, NODES, {}, (node) => validate(nodeSchema, inlineDocument(node, 'the cluster'))))
    .items;
}

/** Reads what `kubectl get nodes` prints as YAML or JSON: Nodes, one after another or in a List or NodeList. */
export async function nodesOfFile(file: string): Promise<SourceNode[]> {
  const source = await readText(file, LIMITS.jsonFileBytes);
  if (/^(Name: +\S+\nRoles:|NAME +STATUS )/.test(source))
    throw new InputError(
      `${displayName(file)}: this is what kubectl prints for people. Save the nodes with "kubectl get nodes -o json"`,
    );
  return documentsOf(source, file).flatMap((document) => {
    const { kind } = fieldsOf(document.data);
    if (kind === 'Node') return validate(nodeSchema, document);
    if (kind === 'List' || kind === 'NodeList')
      return validate(z.object({ items: z.array(nodeSchema).nullish() }), document).items ?? [];
    throw new InputError(
      `${document.place([])}: expected a Node, List or NodeList, as "kubectl get nodes -o yaml" prints`,
    );
  });
}

/** The YAML parser reads JSON too, but a hundred times slower, which shows with the nodes of a large cluster. */
function documentsOf(source: string, file: string): SourceDocument[] {
  if (source.length <= LIMITS.fileBytes) return parseDocuments(source, file);
  if (!source.trimStart().startsWith('{')) {
    if (source.length <= LIMITS.dataFileBytes) return parseDocuments(source, file, LIMITS.dataFileBytes);
    throw new InputError(
      `${displayName(file)}: larger than the limit of ${LIMITS.dataFileBytes / MiB} MiB for YAML. Save the nodes with -o json`,
    );
  }
  try {
    return source
      .split(BETWEEN_OBJECTS)
      .map((object) => inlineDocument(JSON.parse(object), displayName(file)));
  } catch (error) {
    if (error instanceof SyntaxError)
      throw new InputError(`${displayName(file)}: ${messageOf(error)}`, { cause: error });
    throw error;
  }
}
