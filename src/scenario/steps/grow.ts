// The steps `grow` and `restart`.
import prettyMs from 'pretty-ms';
import { type Expectation, parseExpectation } from '../../config/expectation.js';
import type { StepFields } from '../../config/scenario-schema.js';
import { ClusterError, InputError, INTERRUPTED } from '../../errors.js';
import { formatCount, suggestAmong } from '../../message.js';
import type { StepResult } from '../../record/metrics/step-result.js';
import { figuresOf, type GrowthPoint, type StepMetrics } from '../../results/recording/format.js';
import { fitGrowth } from '../../results/recording/growth.js';
import { checkPath } from '../../results/recording/paths.js';
import { round } from '../../stats/numbers.js';
import type { PlannedController } from '../controllers/plan.js';
import { LONGEST_SETTLING_MS } from '../controllers/settle.js';
import type { PlanContext, Step, StepContext } from '../step.js';
import { scaleStep } from './scale.js';
import { waitStep } from './wait.js';

export function restartStep(name: string, planning: PlanContext): Step {
  findController(name, planning);
  return {
    what: `restart ${name}`,
    async perform(context) {
      const { isSettled, ...outcome } = await context.controllers.named(name).restart(context.signal);
      if (!isSettled) warnOfUnsettled(name, context);
      return outcome;
    },
  };
}

/** `name` is the step's. Each count is a step `NAME/COUNT`, and its restart a step `NAME/COUNT/restart`. */
export async function growStep(
  fields: NonNullable<StepFields['grow']>,
  name: string,
  planning: PlanContext,
): Promise<Step> {
  const { group, counts } = fields;
  const { names } = planning;
  const plannedGroup = planning.planned.find(group);
  if (counts.some((count, index) => count <= (counts[index - 1] ?? plannedGroup.members.length - 1)))
    throw new InputError(
      `each count must be larger than the one before, and the first at least the ${formatCount(plannedGroup.members.length)} that the group has by then`,
    );
  const restarted = fields.restart === undefined ? undefined : findController(fields.restart, planning);
  const until = fields.until === undefined ? undefined : parseUntil(fields.until, planning);

  const sizes: { count: number; scale: Step }[] = [];
  for (const count of counts) {
    sizes.push({ count, scale: await scaleStep({ group, count }, planning) });
    names.steps.push(`${name}/${count}`, ...(restarted ? [`${name}/${count}/restart`] : []));
  }
  plannedGroup.isSizeUnknown = until !== undefined;
  // The first such step gives the recording its `growth`.
  const subject = names.hasGrowth ? undefined : (restarted ?? planning.controllers[0]);
  names.hasGrowth ||= subject !== undefined;
  const growth = subject && {
    controller: subject.name,
    limitBytes: subject.limitBytes,
    group,
    kind: plannedGroup.kind,
  };

  return {
    what: `grow ${group} to ${counts.map(formatCount).join(', then ')}${until ? `, until ${until.text}` : ''}`,
    hasNamedSteps: true,
    async perform(context) {
      const points: GrowthPoint[] = [];
      for (const [index, { count, scale }] of sizes.entries()) {
        // The point is set before the restart too, since that is where a controller may die.
        const setPoint = (measured: SizeMetrics): void => {
          if (!growth) return;
          points[index] = pointOf(count, growth.controller, measured);
          context.session.setGrowth(fitGrowth({ ...growth, points: [...points] }));
        };
        const size = await measureSize(`${name}/${count}`, scale, context);
        setPoint(size);
        if (restarted)
          setPoint(await measureRestart(`${name}/${count}/restart`, restarted.name, size, context));
        const found = until && figuresOf(size.grown).get(until.path);
        if (typeof found === 'number' && until?.holds(found, NaN)) return { stoppedAt: count };
      }
      return until && { stoppedAt: null };
    },
  };
}

interface SizeMetrics {
  grown: StepMetrics;
  restarted?: StepMetrics;
  /** The controllers that were still at work when they were measured. */
  unsettled: string[];
}

async function measureSize(name: string, scale: Step, context: StepContext): Promise<SizeMetrics> {
  const { controllers, signal } = context;
  let unsettled: string[] = [];
  const grown = await measure({ name, what: scale.what }, context, async () => {
    await scale.perform(context);
    await waitStep('ready').perform(context);
    unsettled = await controllers.settle(signal);
    // A controller that was behind may have made more objects to wait for.
    return controllers.measured.length > 0 ? waitStep('ready').perform(context) : undefined;
  });
  for (const controller of unsettled) warnOfUnsettled(controller, context);
  await controllers.saveHeapProfiles(name);
  return { grown, unsettled };
}

async function measureRestart(
  name: string,
  controller: string,
  size: SizeMetrics,
  context: StepContext,
): Promise<SizeMetrics> {
  const unsettled = [...size.unsettled];
  const restarted = await measure({ name, what: `restart ${controller}` }, context, async () => {
    const { isSettled, ...outcome } = await context.controllers.named(controller).restart(context.signal);
    if (!isSettled) unsettled.push(controller);
    return outcome;
  });
  if (unsettled.includes(controller)) warnOfUnsettled(controller, context);
  return { ...size, restarted, unsettled };
}

async function measure(
  entry: { name: string; what: string },
  { session, controllers, signal }: StepContext,
  work: () => Promise<StepResult | undefined>,
): Promise<StepMetrics> {
  const metrics = await session.step(entry, () => controllers.withCpuProfiles(entry.name, work));
  if (signal.aborted || !metrics) throw new ClusterError(INTERRUPTED);
  return metrics;
}

function warnOfUnsettled(controller: string, { writing, signal }: StepContext): void {
  if (!signal.aborted)
    writing.onWarning?.(
      `${controller} was still busy after ${prettyMs(LONGEST_SETTLING_MS)}, and was measured all the same`,
    );
}

function pointOf(
  count: number,
  controller: string,
  { grown, restarted, unsettled }: SizeMetrics,
): GrowthPoint {
  const [growing, restarting] = [grown, restarted].map((metrics) => metrics?.processes?.[controller]);
  const { end, peak } = growing?.memoryBytes ?? {};
  if (!growing || !end || !peak) throw new ClusterError(`the memory of ${controller} could not be read`);
  return {
    count,
    memoryBytes: end,
    peakBytes: peak,
    restartPeakBytes: restarted?.restartPeakBytes ?? null,
    restartSeconds: restarted?.restartSeconds ?? null,
    cpuSeconds: round((growing.cpuSeconds ?? 0) + (restarting?.cpuSeconds ?? 0)),
    requests: growing.requests ? growing.requests.total + (restarting?.requests?.total ?? 0) : null,
    ...(unsettled.includes(controller) && { isUnsettled: true }),
  };
}

function findController(name: string, { controllers }: PlanContext): PlannedController {
  const controller = controllers.find((each) => each.name === name);
  if (controller) return controller;
  const names = controllers.map((each) => each.name);
  throw new InputError(`no controller is named "${name}".${suggestAmong(name, names)}`);
}

function parseUntil(text: string, { pathNames }: PlanContext): Expectation {
  const until = parseExpectation(text);
  if (until.usesBaseline) throw new InputError('until cannot compare with a baseline');
  checkPath(until, { ...pathNames(), steps: [], hasGrowth: false });
  return until;
}
