import { applyOverrides } from '../../config/fleet/overrides.js';
import { DEFAULT_FLEET, groupSpecsOf } from '../../config/fleet/spec.js';
import { requireValuesRead } from '../../fleet/values.js';
import { plural } from '../../message.js';
import { removeFleet } from '../../write/remove-fleet.js';
import { duration } from '../../yaml/scalars.js';
import { defineCommand, EXIT, one } from '../command.js';
import { connector } from '../connect.js';
import { assignmentsOf, readFleet, shapeFlags } from '../flags/fleet.js';
import {
  configFlag,
  connectionFlags,
  directFlag,
  nameFlag,
  namespaceFlag,
  outputFlag,
  paceFlags,
  shardFlag,
  toggle,
} from '../flags/shared.js';
import { withProgress } from '../output/progress.js';
import { reportSummary, withSummaryOnFailure } from '../output/summary.js';

export default defineCommand({
  flags: {
    ...nameFlag,
    ...configFlag,
    set: {
      ...shapeFlags.set,
      describe: "Set key=value for the config's templates (repeatable)",
      needs: ['config'],
    },
    prerequisites: toggle(
      'Also delete the namespaces, ServiceAccounts and CRDs that were created for this fleet, if nothing else is in them',
    ),
    timeout: one(duration, 'How long to wait for finalizers (default: 1m)'),
    ...directFlag,
    ...paceFlags,
    ...shardFlag,
    ...outputFlag,
    ...namespaceFlag,
    ...connectionFlags,
  },
  common: ['name', 'config', 'set', 'local'],
  examples: [
    ['delete', 'Remove the fleet named "fake"'],
    ['delete --name shop --prerequisites', 'Remove a fleet, and the namespaces made for it'],
  ],
  async run(values, terminal) {
    const { name, concurrency, rate, shard, prerequisites, direct } = values;
    const spec = await readFleet(values.config, terminal);
    if (spec) await requireValuesRead(assignmentsOf(values), groupSpecsOf(spec));
    const fleet = spec
      ? await applyOverrides(spec, { name, values: assignmentsOf(values) })
      : (name ?? DEFAULT_FLEET);

    const deleting = withProgress(terminal, ({ onProgress }) =>
      removeFleet(connector(values, terminal), fleet, {
        ...{ concurrency, rate, shard, prerequisites, direct, onProgress },
        timeoutMs: values.timeout,
        onNotice: terminal.say,
        ...terminal.hooks,
      }),
    );
    const summary = await withSummaryOnFailure(
      deleting,
      typeof fleet === 'string' ? fleet : fleet.name,
      terminal,
    );
    const code = reportSummary(summary, terminal);
    const left = summary.failed + summary.skipped;
    if (code !== EXIT.ok)
      terminal.say(
        `${left > 0 ? plural(left, 'object') : 'Some'} of the fleet may be left. Run the same command again to continue.`,
      );
    return code;
  },
});
