import { hourlyPrice } from '../../config/fleet/schema.js';
import { describeUnplaceable, findFit } from '../../fit/fit.js';
import type { Fit } from '../../fit/result.js';
import { groupBy } from '../../maps.js';
import { plural } from '../../message.js';
import { formatTable, tableOf } from '../../results/presentation.js';
import { commaList, keyAndValue, nonEmpty, oneOf } from '../../yaml/scalars.js';
import { defineCommand, EXIT, keyed, many, one } from '../command.js';
import { fleetFlags, specFrom } from '../flags/fleet.js';
import { configFrom } from '../flags/kubelet.js';
import { outputFlag, schedulerFlag, toggle } from '../flags/shared.js';
import { printable } from '../output/terminal.js';

const ORDER =
  'NODES is enough even if the pods arrive in an unlucky order. AT BEST is enough only if the pods that are hardest to place arrive first, as they would with a higher priority.';
const PROPORTIONS =
  'The groups keep the proportions of their counts in the config, so one full group can leave the others larger than they need to be.';
const CUT_SHORT =
  'The pods can go to several groups, and not every mix of those was tried. A smaller or cheaper mix may exist.';

/** `gpu=a,b` stands for `gpu=a` and `gpu=b`. */
function presetList(text: string): string[] {
  const [group, list] = text.includes('=') ? keyAndValue(text) : [undefined, text];
  return commaList(nonEmpty)(list).map((preset) =>
    group === undefined || preset.includes('=') ? preset : `${group}=${preset}`,
  );
}

function parsePrice(text: string): [string, number] {
  const [name, price] = keyAndValue(text);
  return [name, hourlyPrice(price)];
}

const { count: _count, 'no-taint': _taint, ...shared } = fleetFlags;

export default defineCommand({
  flags: {
    ...shared,
    preset: many(
      presetList,
      'Machine types to compare, such as m7g.2xlarge,m7g.4xlarge. GROUP=a,b compares them for one node group',
      {
        choices: shared.preset.choices,
      },
    ),
    price: keyed(parsePrice, 'Hourly price of one node of a group or preset, as NAME=0.77 (repeatable)'),
    proportional: toggle('Keep the node groups in the proportions that the config gives them'),
    survive: one(oneOf(['zone']), 'With the value zone, the pods must still fit when any one zone is down'),
    ...schedulerFlag,
    ...outputFlag,
  },
  common: ['config', 'preset'],
  examples: [
    ['fit -f prod/fleet.yaml', 'Find the fewest nodes on which the scheduler places every pod'],
    ['fit -f prod/fleet.yaml --preset m6i.2xlarge,m6i.4xlarge', 'Compare machine types'],
    ['fit -f prod/fleet.yaml --price small=0.19 --price large=0.7', 'Find the cheapest mix of two groups'],
    ['fit -f prod/fleet.yaml --survive zone', 'Leave room to lose any one zone'],
  ],
  async run(values, terminal) {
    const config = await configFrom(values, terminal, true);
    const fit = await findFit({
      presets: values.preset.flat(),
      prices: Object.fromEntries(values.price),
      proportional: values.proportional,
      specWith: ({ preset, count }) => specFrom({ ...values, preset, count, 'no-taint': undefined }, config),
      settings: config,
      survive: values.survive,
      ...terminal.hooks,
      onProgress: terminal.say,
      onTrial({ preset, nodes, groups, order, lostZone, unplaced }) {
        const tried = `${plural(nodes, preset ? `${preset} node` : 'node')}${groups ? ` (${describeGroups(groups)})` : ''}${order ? ', in an unlucky order' : ''}${lostZone ? `, without ${lostZone}` : ''}`;
        terminal.say(
          `${tried}: ${unplaced > 0 ? `no place for ${plural(unplaced, 'pod')}` : 'all pods are placed'}`,
        );
      },
    });
    const problem = describeUnplaceable(fit);
    const error = problem ? { code: 'unschedulable', message: problem } : undefined;
    if (values.output) terminal.printJson({ ...fit, error });
    else if (fit.results.some(({ nodes }) => nodes !== null))
      terminal.print(printable(describe(fit, values)));
    if (problem) terminal.error(problem);
    return problem ? EXIT.failed : EXIT.ok;
  },
});

function describeGroups(groups: Record<string, number>): string {
  return Object.entries(groups)
    .map((group) => group.join(' '))
    .join(', ');
}

function describe(
  { results }: Fit,
  { survive, proportional }: { survive?: 'zone'; proportional?: boolean },
): string {
  const isPriced = results.some(({ costPerHour }) => costPerHour !== undefined);
  const resources = [...new Set(results.flatMap(({ allocation }) => Object.keys(allocation)))].filter(
    (name) => !name.endsWith('/gpu'),
  );
  const dependsOnOrder = results.some(({ nodes, nodesAtBest }) => nodes !== nodesAtBest);
  const percent = (share?: number): string => (share === undefined ? '-' : `${Math.round(100 * share)}%`);
  const rows = results.map(
    ({ preset, nodes, nodesAtBest, groups, costPerHour, allocation, limitedBy, lostZone }) => ({
      PRESET: preset ?? '-',
      NODES: nodes ?? 'none',
      'AT BEST': dependsOnOrder ? (nodesAtBest ?? 'none') : undefined,
      GROUPS: describeGroups(groups) || '-',
      'COST AN HOUR': isPriced ? (costPerHour ?? '-') : undefined,
      ...Object.fromEntries(resources.map((name) => [name.toUpperCase(), percent(allocation[name])])),
      'WHY NOT FEWER':
        nodes === null
          ? '-'
          : `${lostZone ? `without ${lostZone}: ` : ''}${limitedBy.slice(0, 2).join(', ')}`,
    }),
  );
  const hasSeveralGroups = results.some(({ groups }) => Object.keys(groups).length > 1);
  const stranded = results.find((result) => result.stranded)?.stranded ?? [];
  return [
    formatTable(tableOf(rows)),
    '',
    `With this many nodes the scheduler placed every pod${survive ? ', and again after the loss of any one zone' : ''}. ${results.some(({ isCutShort }) => isCutShort) ? CUT_SHORT : `With ${isPriced && hasSeveralGroups && !proportional ? 'cheaper nodes' : 'one node fewer'} it did not.`}`,
    ...(dependsOnOrder ? [ORDER] : []),
    ...(hasSeveralGroups && proportional ? [PROPORTIONS] : []),
    ...(stranded.length > 0
      ? ['These have room in the other zones, but Kubernetes does not move their pods there by itself:']
      : []),
    ...[...groupBy(stranded, ({ reason }) => reason)].map(
      ([reason, [{ owner }, ...more]]) =>
        `  ${owner}${more.length > 0 ? ` and ${plural(more.length, 'other')}` : ''}: ${reason}`,
    ),
  ].join('\n');
}
