import assert from 'node:assert';
import type { NodeChoice } from '../config/scenario-schema.js';
import { at, InputError } from '../errors.js';
import { GROUP_LABEL } from '../fleet/labels.js';
import type { Client } from '../kube/http/client.js';
import { Connection } from '../kube/http/connection.js';
import { entryOf, groupBy } from '../maps.js';
import { suggestAmong } from '../message.js';
import { describeOtherFleets } from '../observe/fleet-view.js';
import type { FleetNode } from '../outage/drain.js';
import {
  listNodesOf,
  type NodeAspect,
  restoreBarePods,
  restoreNodes,
  saveBarePods,
  type SavedNode,
  saveObjects,
} from '../outage/saved-nodes.js';
import type { WriteOptions } from '../write/engine/writer.js';
import type { NodeMarks } from './planned-state.js';
import { drawNodes, marksOf, type NodeChange } from './steps/choose-nodes.js';

/** A step's choice among the nodes of a fleet that the play does not make. */
export interface ExistingChoice {
  fleet: string;
  choice: NodeChoice;
  change: NodeChange;
  place: string;
  round: string;
}

type Node = NodeMarks & { saved: SavedNode };

/** The fleets that a play changes but does not own, and what it has changed of them. */
export class ExistingFleets {
  readonly #connection: Connection;
  readonly #chosen: ReadonlyMap<ExistingChoice, SavedNode[]>;
  readonly #changed = new Map<SavedNode, Set<NodeAspect>>();

  /** Makes every choice, and saves what the steps would lose. It writes nothing. */
  static async open(client: Client, choices: ExistingChoice[], seed: number): Promise<ExistingFleets> {
    const chosen = new Map<ExistingChoice, SavedNode[]>();
    for (const [fleet, own] of groupBy(choices, (each) => each.fleet)) {
      const nodes: Node[] = (await listNodesOf(client, fleet)).map((saved) => ({
        saved,
        ...marksOf(saved),
      }));
      if (nodes.length === 0)
        throw new InputError(
          `${own[0].place}: there is no fleet "${fleet}" with nodes.${await describeOtherFleets(client, fleet)}`,
        );
      for (const asked of own)
        chosen.set(
          asked,
          at(asked.place, () => choose(nodes, asked, seed)),
        );
    }
    const nodesThat = (test: (leaves: NodeMarks) => boolean | undefined): SavedNode[] => [
      ...new Set([...chosen].flatMap(([{ change }, nodes]) => (test(change.leaves) ? nodes : []))),
    ];
    await saveObjects(
      client,
      nodesThat(({ isGone }) => isGone),
    );
    await saveBarePods(
      client,
      nodesThat((leaves) => Object.values(leaves).includes(true)),
    );
    return new ExistingFleets(client.connection, chosen);
  }

  private constructor(connection: Connection, chosen: ReadonlyMap<ExistingChoice, SavedNode[]>) {
    [this.#connection, this.#chosen] = [connection, chosen];
  }

  /** The nodes of a step that begins now. From here on they count as changed. */
  take(asked: ExistingChoice): FleetNode[] {
    const nodes = this.#chosen.get(asked) ?? assert.fail('no such choice was made');
    const { isFailed, isGone } = asked.change.leaves;
    // A reclaim may cordon a node, and then be cut short before it deletes it.
    const aspects: NodeAspect[] =
      isFailed !== undefined ? ['failure'] : isGone ? ['cordon', 'existence'] : ['cordon'];
    for (const node of nodes)
      for (const aspect of aspects) entryOf(this.#changed, node, () => new Set()).add(aspect);
    return nodes;
  }

  get isChanged(): boolean {
    return this.#changed.size > 0;
  }

  restoreNodes(options: WriteOptions): Promise<void> {
    return restoreNodes(this.#connection, this.#changed, options);
  }

  restorePods(options: WriteOptions): Promise<void> {
    return restoreBarePods(this.#connection, this.#changed, options);
  }
}

/** Chooses for one step, and leaves the nodes marked as that step will leave them. */
function choose(nodes: Node[], { choice, change, round }: ExistingChoice, seed: number): SavedNode[] {
  const groupOf = ({ saved }: Node): string => saved.labels?.[GROUP_LABEL] ?? '';
  const groups = new Set(nodes.map(groupOf));
  const unknown = choice.group?.find((name) => !groups.has(name));
  if (unknown !== undefined)
    throw new InputError(
      `no node group of this fleet is named "${unknown}".${suggestAmong(unknown, groups)}`,
    );
  const candidates = nodes
    .filter((node) => !node.isGone && (choice.group?.includes(groupOf(node)) ?? true))
    .map((node) => ({ node, seed, name: node.saved.name, labels: () => node.saved.labels }));
  return drawNodes(candidates, choice, change, round).map((node) => Object.assign(node, change.leaves).saved);
}
