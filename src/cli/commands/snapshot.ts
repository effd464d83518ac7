import { restoreCluster, saveCluster } from '../../cluster/snapshot/snapshot.js';
import { DEFAULT_CLUSTER, serverOf } from '../../cluster/state.js';
import { InputError } from '../../errors.js';
import { plural } from '../../message.js';
import { STDIN } from '../../yaml/read.js';
import { defineCommand } from '../command.js';
import { startOptions } from '../connect.js';
import { clusterFlag } from '../flags/shared.js';
import { describeAccess } from '../output/advice.js';

export const saveCommand = defineCommand({
  flags: clusterFlag,
  examples: [['cluster save backdrop.gz', 'Save a loaded cluster, so that each test can start from it']],
  async run({ cluster = DEFAULT_CLUSTER }, terminal, words) {
    const file = fileOf(words);
    const objects = await saveCluster(cluster, file, startOptions(terminal));
    terminal.print(`Saved ${plural(objects, 'object')} of the local cluster "${cluster}" to ${file}.`);
  },
});

export const restoreCommand = defineCommand({
  flags: clusterFlag,
  examples: [
    ['cluster restore backdrop.gz', 'Go back to what was saved'],
    ['cluster restore backdrop.gz --cluster second', 'Create a second cluster from the file'],
  ],
  async run({ cluster: name = DEFAULT_CLUSTER }, terminal, words) {
    const { cluster, objects } = await restoreCluster(name, fileOf(words), startOptions(terminal));
    terminal.print(
      `The local cluster "${name}" is running at ${serverOf(cluster)}, with ${plural(objects, 'restored object')}.`,
    );
    terminal.say(describeAccess(cluster));
  },
});

function fileOf([file = '']: string[]): string {
  // yargs gives a lone dash as an empty word.
  if (file === '' || file === STDIN)
    throw new InputError('a saved cluster needs the name of a file, not standard input or output');
  return file;
}
