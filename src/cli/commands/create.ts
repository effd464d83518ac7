import { defineCommand } from '../command.js';
import { directFlag } from '../flags/shared.js';
import { runWrite, writeFlags } from '../write-fleet.js';

export default defineCommand({
  flags: { ...writeFlags, ...directFlag },
  common: ['count', 'pods', 'config', 'name', 'local', 'wait'],
  examples: [
    ['create --local --count 5000', 'Start a control plane on this machine, and create 5,000 nodes in it'],
    ['create --local --direct -f backdrop.yaml', 'Load a large fleet faster, by writing straight to etcd'],
    [
      'create -f fleet.yaml --keep-alive --wait',
      'Create a fleet in the current context, keep it alive, and wait until it is ready',
    ],
  ],
  run: (values, terminal) => runWrite(values, terminal, { mode: 'create', direct: values.direct }),
});
