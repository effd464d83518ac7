import { join } from 'node:path';
import { dnsLabel } from '../../api/names.js';
import { cloneFleet, formatClone } from '../../clone/clone.js';
import { nonEmpty } from '../../yaml/scalars.js';
import { defineCommand, one } from '../command.js';
import { connector } from '../connect.js';
import { connectionFlags, toggle } from '../flags/shared.js';
import { self } from '../output/advice.js';
import { shellWord } from '../output/terminal.js';

export default defineCommand({
  flags: {
    from: one(
      nonEmpty,
      'Read the output of kubectl get or kubectl cluster-info dump from this file or folder, and use no cluster. - is standard input',
      { excludes: Object.keys(connectionFlags) },
    ),
    name: one(dnsLabel, 'Name of the fleet in the config (default: clone)'),
    'control-plane': toggle('Copy control-plane nodes too'),
    workloads: toggle('Copy the workloads too, with only the fields that a scheduler reads. It needs --out'),
    out: one(nonEmpty, 'Write fleet.yaml, and the files that it refers to, to this folder'),
    ...connectionFlags,
  },
  common: ['name', 'out', 'context'],
  examples: [
    ['clone --context prod > prod.yaml', 'Describe the nodes of a cluster, without changing it'],
    ['clone --context prod --workloads --out prod', 'Copy its workloads too, for "fit" or "create"'],
    ['clone --from nodes.json', 'Describe nodes that kubectl saved to a file'],
  ],
  async run(values, terminal) {
    const { from, name, workloads, out } = values;
    const clone = await cloneFleet(connector(values, terminal), {
      ...{ from, name, workloads, out },
      controlPlane: values['control-plane'],
      onWarning: terminal.warn,
    });
    if (out === undefined) await terminal.stream([formatClone(clone)]);
    else {
      const file = shellWord(join(out, 'fleet.yaml'));
      terminal.say(`Wrote ${file}. Next: ${self()} ${workloads ? 'fit' : 'create --local'} -f ${file}`);
    }
  },
});
