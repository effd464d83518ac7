import { defineCommand } from '../command.js';
import { runWrite, writeFlags } from '../write-fleet.js';

export default defineCommand({
  flags: writeFlags,
  examples: [
    ['create --local --count 5000', '5,000 nodes on a control plane on this machine'],
    ['create -f fleet.yaml --keep-alive --wait', 'A whole fleet in the current context, up and running'],
  ],
  run: (values, terminal) => runWrite(values, terminal, { mode: 'create' }),
});
