import { at, InputError } from '../../errors.js';
import { option } from '../../message.js';
import { median, round } from '../../stats/numbers.js';
import { type Baseline, type Criteria, expectationsOf, type Figures, judge } from '../expectations.js';
import { onlyOfKind } from '../kinds.js';
import { groupRuns } from './compare.js';
import { figuresOfRecording, type Recording, RECORDING_FORMAT } from './format.js';
import { checkPath, type PathNames } from './paths.js';

/** The figures that do not depend on pods. In an unmeasured recording, any other would meet an expectation only because nothing happened. */
const WITHOUT_PODS =
  /^(steps\.[^.]+\.)?(seconds|stoppedAt|changes\w*|restart\w+|nodes\.(?!used)\w+|(lagSeconds|nodeStartSeconds|cost|processes|api|etcd|objects|growth)\..+)$/;

/** The figures that a recording's verdict rests on. A baseline is compared on these unless the expectations name others. */
const VERDICT_PATHS =
  /^(pods\.(pending|failed|preempted|evicted)|((schedule|start|queue)|objects\..+\.ready)Seconds\.(p50|p99|never)|cost\.total|scheduledPerSecond\.mean|makespanSeconds|nodes\.used|workloads\..*\.(minReady|secondsBelow))$/;
/** The same for a growth, in which pods and other objects are only the load. */
const GROWTH_VERDICT_PATHS = /^growth\.(bytes|peakBytes)PerObject$/;

/** Refuses criteria that could not judge a recording with these names and this label. */
export function checkRecordingCriteria(criteria: Criteria, names: PathNames, label?: string): void {
  for (const expectation of criteria.expect ?? []) at(option('expect'), () => checkPath(expectation, names));
  expectationsOf(criteria, baselineOf(criteria, label));
}

/** The recording with the criteria's verdict, in place of any that it had. */
export function judgeRecording(recording: Recording, criteria: Criteria): Recording {
  const baseline = baselineOf(criteria, recording.label);
  return { ...recording, expectations: judge(measuredFigures(recording), criteria, baseline) };
}

function measuredFigures(recording: Recording): Figures {
  const { metrics, unmeasured } = recording;
  const unseen = Object.entries(metrics.objects ?? {}).flatMap(([name, { created, ready, readySeconds }]) =>
    created + ready + readySeconds.never === 0 ? `objects.${name}.` : [],
  );
  const isMeasured = (path: string): boolean =>
    !unseen.some((prefix) => path.includes(prefix)) &&
    (!unmeasured ||
      WITHOUT_PODS.test(path) ||
      (unmeasured === 'no-scheduler' && /(^|\.)pods\.created$/.test(path)));
  return new Map([...figuresOfRecording(recording)].filter(([path]) => isMeasured(path)));
}

/** The medians of the baseline's runs: of all of them, or of those with this label if it has several. */
function baselineOf({ baseline }: Criteria, label: string | undefined): Baseline | undefined {
  if (!baseline) return undefined;
  const groups = groupRuns(onlyOfKind(baseline, RECORDING_FORMAT, 'the baseline'));
  const group = groups.find((each) => groups.length === 1 || each.label === label);
  if (!group)
    throw new InputError(
      `the baseline compares ${groups.map((each) => each.label).join(' with ')}, and this recording is none of those`,
    );
  const runs = group.runs.filter(({ stopped }) => stopped === undefined).map(measuredFigures);
  if (!runs[0]) throw new InputError('the baseline has no run that finished');
  const figures = new Map(
    [...runs[0].keys()].flatMap((path) => {
      const values = runs.flatMap((run) => run.get(path) ?? []);
      return values.length === runs.length ? [[path, round(median(values), 6)] as const] : [];
    }),
  );
  const pattern = group.runs.some(({ growth }) => growth) ? GROWTH_VERDICT_PATHS : VERDICT_PATHS;
  const peaks = group.runs[0]?.settings.controllers?.map((name) => `processes.${name}.memoryBytes.peak`);
  return {
    figures,
    paths: [...figures.keys()].filter((path) => pattern.test(path) || peaks?.includes(path)),
  };
}
