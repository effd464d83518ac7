import { stopBackgroundRun } from '../../cluster/background-run.js';
import { DEFAULT_FLEET } from '../../config/fleet-spec.js';
import { mapValues } from '../../maps.js';
import { deleteFleet } from '../../write/delete.js';
import { duration } from '../../yaml/scalars.js';
import { defineCommand, EXIT, one } from '../command.js';
import { connector } from '../connect.js';
import {
  configFlag,
  connectionFlags,
  nameFlag,
  namespaceFlag,
  outputFlag,
  paceFlags,
  shardFlag,
  toggle,
  yesFlag,
} from '../flags.js';
import { readConfig, shapeFlags } from '../fleet-flags.js';
import { withProgress } from '../progress.js';
import { reportSummary } from '../summary.js';

/** Accepted, so that a script can give `delete` the arguments that it gave `create`. */
const createFlags = mapValues({ ...shapeFlags, ...yesFlag }, (flag) => ({
  ...flag,
  hidden: true,
})) as typeof shapeFlags;

export default defineCommand({
  flags: {
    ...nameFlag,
    ...configFlag,
    prerequisites: toggle(
      'Also delete the namespaces (with all in them), accounts and CRDs that were made for this fleet',
    ),
    timeout: one(duration, 'How long to wait for finalizers (default: 1m)'),
    ...paceFlags,
    ...shardFlag,
    ...outputFlag,
    ...namespaceFlag,
    ...connectionFlags,
    ...createFlags,
  },
  examples: [
    ['delete', 'Remove the fleet named "fake"'],
    ['delete --name shop --prerequisites', 'Remove a fleet, and the namespaces made for it'],
  ],
  async run(values, terminal) {
    const { concurrency, rate, shard, prerequisites } = values;
    const { fleet: spec } = await readConfig(values.config, terminal);
    const fleet = values.name ?? spec?.name ?? DEFAULT_FLEET;
    const namespaces = [...(spec?.pods ?? []), ...(spec?.objects ?? [])]
      .flatMap(({ namespace = [] }) => namespace)
      .filter((name) => !name.includes('{{'));
    if ((values.count ?? values.pods ?? values.zones ?? values.preset ?? values.label[0]) !== undefined) {
      terminal.say(
        'delete removes the whole fleet, whatever the count, zones or labels. To shrink one, use apply.',
      );
    }
    return connector(
      values,
      terminal,
    )(async (connection) => {
      const options = {
        concurrency,
        rate,
        shard,
        prerequisites,
        namespaces,
        timeoutMs: values.timeout,
        onWarning: terminal.warn,
      };
      const summary = await withProgress(terminal, ({ onProgress }) =>
        deleteFleet(connection, fleet, { ...options, onProgress, signal: terminal.signal }),
      );
      const code = reportSummary(summary, terminal, values.output === 'json');
      if (code === EXIT.ok) await stopBackgroundRun({ target: connection.target, fleet, shard });
      return code;
    });
  },
});
