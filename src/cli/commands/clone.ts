import { dnsLabel } from '../../api/names.js';
import { cloneFleet } from '../../clone/clone.js';
import { API_VERSION } from '../../config/fleet-schema.js';
import { InputError } from '../../errors.js';
import { formatDocuments } from '../../yaml/format.js';
import { nonEmpty } from '../../yaml/scalars.js';
import { defineCommand, EXIT, one } from '../command.js';
import { wantsLocal, connector } from '../connect.js';
import { connectionFlags, toggle } from '../flags.js';

export default defineCommand({
  flags: {
    from: one(
      nonEmpty,
      'Read the nodes from this file (kubectl get nodes, as YAML or JSON) in place of a cluster; - is standard input',
    ),
    name: one(dnsLabel, 'Name of the fleet in the config (default: clone)'),
    'control-plane': toggle('Keep control-plane nodes too'),
    ...connectionFlags,
  },
  examples: [
    ['clone --context prod > prod.yaml', 'Copy the shape of a cluster; it is only read'],
    ['clone --from nodes.json', 'The same from saved nodes'],
  ],
  async run(values, terminal) {
    const { from } = values;
    if (from !== undefined && wantsLocal(values))
      throw new InputError('--from reads a file, so it cannot be combined with --local');
    const { name, ...spec } = await cloneFleet(connector(values, terminal), {
      from,
      name: values.name,
      controlPlane: values['control-plane'],
      onWarning: terminal.warn,
    });
    const document = { apiVersion: API_VERSION, kind: 'Fleet', metadata: { name }, spec };
    await terminal.stream([formatDocuments([document])]);
    return EXIT.ok;
  },
});
