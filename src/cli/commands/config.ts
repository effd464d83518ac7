import { toDocument } from '../../config/fleet/spec.js';
import { configJsonSchema } from '../../config/json-schema.js';
import { kubeletDocuments } from '../../config/kubelet-settings.js';
import { KWOK_API_VERSION } from '../../config/kwok/kwok.js';
import { omit, withoutEmpty } from '../../maps.js';
import { plural } from '../../message.js';
import { writeOutput } from '../../output-file.js';
import { packageFile } from '../../package-files.js';
import { readText } from '../../yaml/read.js';
import { oneOf } from '../../yaml/scalars.js';
import { formatDocuments } from '../../yaml/serialize.js';
import { defineCommand, one, refuseFlags } from '../command.js';
import {
  describesFleet,
  fleetFlags,
  fleetFrom,
  readConfig,
  requireFleetForFlags,
  specFrom,
  withFleetFlags,
} from '../flags/fleet.js';
import { metricFlags } from '../flags/shared.js';
import { self } from '../output/advice.js';
import { shellWord } from '../output/terminal.js';

export const initCommand = defineCommand({
  flags: {},
  examples: [
    ['config init fleet.yaml', 'Write a commented config to start from. Without a file name, it is printed'],
  ],
  async run(_, terminal, [file]) {
    const starter = await readText(packageFile('templates', 'starter.yaml'));
    if (file === undefined) await terminal.stream([starter]);
    else {
      await writeOutput(file, undefined, [starter]);
      terminal.say(`Wrote ${file}. Next: ${self()} apply --local -f ${shellWord(file)}`);
    }
  },
});

export const viewCommand = defineCommand({
  flags: {
    ...fleetFlags,
    output: one(
      oneOf(['yaml', 'json']),
      'Output format: yaml, or json for an array of documents (default: yaml)',
      { alias: 'o' },
    ),
  },
  common: ['config', 'output'],
  examples: [
    [
      'config view -f base.yaml -f big.yaml --count 5000',
      'Print the config that results from these files, options and environment variables',
    ],
  ],
  async run(values, terminal, _, typed) {
    const config = await readConfig(values.config, terminal, true);
    requireFleetForFlags(values, config, typed);
    const { kwokctl: options, componentsPatches } = config;
    const documents = [
      ...(describesFleet(values, config)
        ? [toDocument(await (config.scenario ? withFleetFlags : specFrom)(values, config))]
        : []),
      ...(config.scenario ? [omit<unknown>(config.scenario, ['source'])] : []),
      ...kubeletDocuments(config),
      ...(config.scheduler ? [config.scheduler.fields] : []),
      {
        apiVersion: KWOK_API_VERSION,
        kind: 'KwokctlConfiguration',
        options,
        ...withoutEmpty({ componentsPatches }),
      },
    ];
    if (values.output === 'json') terminal.printJson(documents);
    else await terminal.stream([formatDocuments(documents)]);
  },
});

export const validateCommand = defineCommand({
  flags: { ...fleetFlags, ...metricFlags },
  common: ['config'],
  examples: [
    ['config validate -f fleet.yaml', 'Check a config and render all its objects, without a cluster'],
  ],
  async run(values, terminal, _, typed) {
    const config = await readConfig(values.config, terminal);
    if (!config.scenario) {
      refuseFlags(
        typed,
        Object.keys(metricFlags),
        'is for the expectations of a Scenario, and these files have none',
      );
      requireFleetForFlags(values, config, typed);
    }
    const plan =
      config.scenario && (await (await import('../flags/scenario.js')).planFrom(values, config, terminal));
    if (!plan && values.config.length > 0 && !describesFleet(values, config)) {
      terminal.print('The config is valid. It describes no fleet.');
      return;
    }
    const { name, groups } = plan?.fleet ?? (await fleetFrom(await specFrom(values, config), terminal));
    const contents = groups.map((group) => `\n  ${group.name}: ${plural(group.count, group.kind)}`);
    terminal.print(`Fleet "${name}" is valid.${contents.join('')}`);
    if (plan) terminal.print(`Its scenario is valid.${plan.steps.map(({ what }) => `\n  ${what}`).join('')}`);
  },
});

export const schemaCommand = defineCommand({
  flags: {},
  examples: [
    ['config schema > fleet.schema.json', 'Save the schema, for completion and checks in your editor'],
  ],
  run(_, terminal) {
    terminal.printJson(configJsonSchema());
  },
});
