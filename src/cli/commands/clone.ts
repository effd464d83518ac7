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
      'Read this file or folder (from kubectl get, or cluster-info dump) in place of a cluster; - is standard input',
      { excludes: Object.keys(connectionFlags) },
    ),
    name: one(dnsLabel, 'Name of the fleet in the config (default: clone)'),
    'control-plane': toggle('Keep control-plane nodes too'),
    workloads: toggle('Copy the workloads too, cut down to what a scheduler reads; needs --out'),
    out: one(nonEmpty, 'Write fleet.yaml, and the files that it names, to this folder'),
    ...connectionFlags,
  },
  examples: [
    ['clone --context prod > prod.yaml', 'Copy the shape of a cluster; it is only read'],
    ['clone --context prod --workloads --out prod', 'With its workloads, for "fit" or "create"'],
    ['clone --from nodes.json', 'The same from saved nodes'],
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
