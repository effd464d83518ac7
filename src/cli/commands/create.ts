import { defineCommand } from '../command.js';
import { directFlag } from '../flags/shared.js';
import { runWrite, writeFlags } from '../write-fleet.js';

export default defineCommand({
  flags: { ...writeFlags, ...directFlag },
  examples: [
    ['create --local --count 5000', '5,000 nodes on a control plane on this machine'],
    ['create --local --direct -f backdrop.yaml', 'The same kind of cluster, loaded past the API server'],
    ['create -f fleet.yaml --keep-alive --wait', 'A whole fleet in the current context, up and running'],
  ],
  run: (values, terminal) => runWrite(values, terminal, { mode: 'create', direct: values.direct }),
});
