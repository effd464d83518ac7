import { describeUnplaceable, findFit } from '../../fit/fit.js';
import type { Fit } from '../../fit/result.js';
import { formatTable } from '../../report/table.js';
import { plural } from '../../wording.js';
import { commaList, nonEmpty, oneOf } from '../../yaml/scalars.js';
import { defineCommand, EXIT, many, one } from '../command.js';
import { outputFlag, schedulerFlag } from '../flags.js';
import { fleetFlags, readConfig, specFrom } from '../fleet-flags.js';
import { withLocalFlags } from '../local-flags.js';
import { printable } from '../terminal.js';

const PROPORTIONS =
  'The groups keep the proportions of their counts in the config, so a full one keeps the others large.';

const { count: _count, 'no-taint': _taint, ...shared } = fleetFlags;

export default defineCommand({
  flags: {
    ...shared,
    preset: many(commaList(nonEmpty), 'Machine types to compare, such as m7g.2xlarge,m7g.4xlarge', {
      choices: shared.preset.choices,
    }),
    survive: one(oneOf(['zone']), 'zone: the pods must also fit with any one zone gone', {
      choices: () => ['zone'],
    }),
    ...schedulerFlag,
    ...outputFlag,
  },
  examples: [
    ['fit -f prod/fleet.yaml', 'Find the fewest nodes on which the scheduler places every pod'],
    ['fit -f prod/fleet.yaml --preset m6i.2xlarge,m6i.4xlarge --provider eks', 'Compare machine types'],
    ['fit -f prod/fleet.yaml --survive zone', 'With any one zone gone'],
  ],
  async run(values, terminal) {
    const config = await withLocalFlags(await readConfig(values.config, terminal, true), {
      ...values,
      with: [],
      'admit-all': undefined,
    });
    const fit = await findFit({
      presets: values.preset.flat(),
      specWith: ({ preset, count }) => specFrom({ ...values, preset, count, 'no-taint': undefined }, config),
      settings: config,
      survive: values.survive,
      signal: terminal.signal,
      onWarning: terminal.warn,
      onProgress: (line) => terminal.say(line),
      onTrial({ preset, nodes, lostZone, unplaced }) {
        const tried = `${plural(nodes, preset ? `${preset} node` : 'node')}${lostZone ? `, without ${lostZone}` : ''}`;
        terminal.say(
          `${tried}: ${unplaced > 0 ? `no place for ${plural(unplaced, 'pod')}` : 'all pods are placed'}`,
        );
      },
    });
    if (values.output) terminal.printJson(fit);
    else if (fit.results.some(({ nodes }) => nodes !== null))
      terminal.print(printable(describe(fit, values.survive)));
    const problem = describeUnplaceable(fit);
    if (problem) terminal.error(problem);
    return problem ? EXIT.failed : EXIT.ok;
  },
});

function describe({ results }: Fit, survive: 'zone' | undefined): string {
  const resources = [...new Set(results.flatMap(({ allocation }) => Object.keys(allocation)))].filter(
    (name) => !name.endsWith('/gpu'),
  );
  const rows = results.map(({ preset, nodes, groups, allocation, limitedBy, lostZone }) => [
    preset ?? '-',
    nodes ?? 'none',
    Object.entries(groups)
      .map(([name, count]) => `${name} ${count}`)
      .join(', ') || '-',
    ...resources.map((name) =>
      allocation[name] === undefined ? '-' : `${Math.round(100 * allocation[name])}%`,
    ),
    nodes === null ? '-' : `${lostZone ? `without ${lostZone}: ` : ''}${limitedBy.slice(0, 2).join(', ')}`,
  ]);
  const table = formatTable(
    ['PRESET', 'NODES', 'GROUPS', ...resources.map((name) => name.toUpperCase()), 'AT ONE FEWER'],
    rows,
  );
  const hasSeveralGroups = results.some(({ groups }) => Object.keys(groups).length > 1);
  return `${table}

On that many nodes the scheduler placed every pod${survive ? ' with any one zone gone' : ''}, and on one fewer it did not.
That is what this scheduler achieved from empty, with the hardest pods first. Another packing may need fewer or more.${hasSeveralGroups ? `\n${PROPORTIONS}` : ''}`;
}
