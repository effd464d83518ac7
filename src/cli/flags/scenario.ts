import type { Config } from '../../config/load.js';
import { InputError } from '../../errors.js';
import { fleetFor, type Plan, planScenario } from '../../scenario/scenario.js';
import type { Values } from '../command.js';
import { Terminal } from '../output/terminal.js';
import { assignmentsOf, type FleetValues, withFleetFlags } from './fleet.js';
import { metricFlags, metricOptionsFrom } from './shared.js';

/** The config's scenario, checked against its fleet with the flags laid over that. */
export async function planFrom(
  values: FleetValues & Values<typeof metricFlags>,
  config: Config,
  terminal: Pick<Terminal, 'warn'>,
): Promise<Plan> {
  const { scenario } = config;
  if (!scenario)
    throw new InputError(
      'say what to play: -f with a Scenario. To measure a command of your own, see "fake-nodes record"',
    );
  const spec = await withFleetFlags(values, { ...config, fleet: config.fleet ?? fleetFor(scenario) });
  const plan = await planScenario(scenario, spec, {
    values: assignmentsOf(values),
    ...metricOptionsFrom(values),
  });
  for (const warning of plan.warnings) terminal.warn(warning);
  return plan;
}
