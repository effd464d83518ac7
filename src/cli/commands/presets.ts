import { providerName } from '../../config/fleet/schema.js';
import { allPresets } from '../../config/machines/presets.js';
import { isOfferedBy, withProvider } from '../../config/machines/providers.js';
import { InputError } from '../../errors.js';
import { planResources } from '../../fleet/node/node-resources.js';
import { quote } from '../../message.js';
import { formatTable, tableOf } from '../../results/presentation.js';
import { defineCommand, one } from '../command.js';
import { outputFlag } from '../flags/shared.js';

export default defineCommand({
  flags: {
    provider: one(
      providerName,
      'List only the machine types of eks, gke or aks. With none, list all with nothing reserved',
    ),
    ...outputFlag,
  },
  examples: [
    ['config presets', 'List all machine types, with the resources that are left for pods'],
    ['config presets m7g', 'List one family'],
  ],
  run({ provider }, terminal, [word = '']) {
    const presets = allPresets()
      .filter(
        (preset) =>
          preset.name.toLowerCase().includes(word.toLowerCase()) &&
          (!provider || isOfferedBy(provider, preset)),
      )
      .map((preset) => {
        const { name, cloud, arch } = preset;
        const group = withProvider({ name: 'node', count: 1, places: {}, provider }, preset);
        const { capacity, allocatable } = planResources(group, preset.capacity);
        return { name, cloud, arch, capacity, allocatable };
      });
    if (presets.length === 0)
      throw new InputError(`no preset${provider ? ` of ${provider}` : ''} has ${quote(word)} in its name`);
    const rows = presets.map(({ name, cloud, arch, allocatable: { cpu, memory, pods, ...others } }) => ({
      NAME: name,
      CLOUD: cloud,
      ARCH: arch,
      CPU: cpu,
      MEMORY: memory,
      PODS: pods,
      GPUS: others['nvidia.com/gpu'] ?? '-',
    }));
    terminal.printResult({ presets }, formatTable(tableOf(rows)));
  },
});
