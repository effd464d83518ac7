import * as z from 'zod';
import { dnsLabel, labelValue, objectName } from '../api/names.js';
import { parseTrack } from '../api/wait-condition.js';
import { InputError } from '../errors.js';
import { LIMITS } from '../limits.js';
import { quote } from '../message.js';
import type { SourceDocument } from '../yaml/document.js';
import {
  checkedBy,
  duration,
  nonEmpty,
  oneOf,
  percentage,
  positiveNumber,
  truth,
  wholeNumber,
} from '../yaml/scalars.js';
import { oneOrMore, scalar, text } from '../yaml/schema.js';
import { controllerSchema } from './controller-schema.js';
import { parseExpectation } from './expectation.js';
import { FAILURE_MODES } from './failure-mode.js';
import { API_VERSION, objectCount, orExpression } from './fleet/schema.js';
import { labelSelector } from './kwok/schema.js';

export const ACTIONS = [
  'apply',
  'delete',
  'scale',
  'grow',
  'update',
  'churn',
  'fail',
  'recover',
  'drain',
  'uncordon',
  'reclaim',
  'roll',
  'replay',
  'run',
  'restart',
  'wait',
  'together',
  'repeat',
] as const;

const GOALS = ['ready', 'finished', 'settled', 'stable'] as const;

export type Goal = (typeof GOALS)[number];

/** A goal, or milliseconds. */
export function parseWait(wait: string): Goal | number {
  return /^[\d.]/.test(wait) ? duration(wait) : oneOf(GOALS)(wait);
}

function stepName(name: string): string {
  if (/^[a-z\d][\w-]{0,62}$/i.test(name)) return name;
  throw new InputError(
    `${quote(name)} cannot stand in a path such as steps.NAME.seconds: use up to 63 letters, digits, "-" and "_"`,
  );
}

function workloadKey(key: string): string {
  const [, namespace, name = ''] = /^([^/]+)\/([^/]+)$/.exec(key) ?? [];
  if (namespace === undefined)
    throw new InputError(`expected NAMESPACE/NAME, such as shop/web, but got ${quote(key)}`);
  return `${dnsLabel(namespace)}/${objectName(name)}`;
}

const file = scalar(nonEmpty);
const time = scalar(checkedBy(duration));
const percent = scalar(checkedBy(percentage));
const group = scalar(dnsLabel).describe('The name of a group.');

const nodes = z.strictObject({
  fleet: scalar(dnsLabel)
    .optional()
    .describe(
      'Only the nodes of this fleet. It may exist already, and the play then puts back what it changed.',
    ),
  group: oneOrMore(dnsLabel)
    .optional()
    .describe("Only the nodes of these groups. A controller's name stands for the nodes that it made."),
  zone: oneOrMore((zone) => labelValue(nonEmpty(zone)))
    .optional()
    .describe('Only nodes in these zones.'),
  selector: scalar(labelSelector).optional().describe('Only nodes with these labels.'),
  count: scalar(objectCount).optional().describe("So many of them, drawn by the fleet's seed."),
  percent: percent.optional().describe('This share of them, from 0 to 100.'),
});

const actions = z
  .strictObject({
    name: scalar(stepName).describe('Gives the step its own metrics, under steps.NAME.'),
    timeout: time.describe('The step fails if it takes longer. Default: 10m for each wait and drain.'),
    apply: file.describe('Creates or updates plain manifests, or another Fleet.'),
    delete: file.describe('Deletes what apply, or the fleet, made from this file.'),
    scale: z
      .strictObject({
        group,
        count: scalar(objectCount).describe('The number of copies that it is to have.'),
        rate: scalar(positiveNumber)
          .optional()
          .describe(
            'Adds or removes so many a second, whether or not the cluster keeps up. Default: all at once.',
          ),
        arrivals: z
          .enum(['even', 'poisson'])
          .optional()
          .describe('With rate: even (the default) for equal gaps, or poisson for random ones.'),
      })
      .describe('Resizes a group.'),
    grow: z
      .strictObject({
        group,
        counts: z
          .array(scalar(objectCount))
          .min(1, 'the list is empty')
          .max(LIMITS.growthCounts, `more than the limit of ${LIMITS.growthCounts} counts`)
          .describe('The sizes, from the smallest to the largest.'),
        until: scalar(checkedBy(parseExpectation))
          .optional()
          .describe('Stop at the first count whose own metrics meet this expectation.'),
        restart: scalar(dnsLabel).optional().describe('A controller to restart at each count.'),
      })
      .describe('Scales a group to each count in turn, waits until all is ready, and measures.'),
    update: z
      .strictObject({
        group,
        percent: percent.optional().describe('The share of the group to change in each round. Default: 100.'),
        set: z
          .record(z.string(), z.unknown())
          .describe('The new values. A text may hold {{expressions}}, in which revision numbers the rounds.'),
        every: time.optional().describe('The time from one round to the next. Default: there is one round.'),
        for: time.optional().describe('With every: how long to go on.'),
      })
      .describe('Changes the values of a seeded share of a group, once or again and again.'),
    churn: z
      .strictObject({
        group,
        percent: percent.describe('The share of the group to replace in each round.'),
        every: time.describe('The time from one round to the next.'),
        for: time.describe('How long to go on.'),
      })
      .describe('Deletes and recreates a seeded share of a group.'),
    fail: nodes
      .extend({
        mode: z
          .enum(FAILURE_MODES)
          .optional()
          .describe('unreachable (the default): the machine dies. not-ready: its kubelet reports trouble.'),
        detect: time
          .optional()
          .describe('Until Kubernetes sees the failure. Default: about 50s, or 0s if not-ready.'),
        taintAtOnce: scalar(truth)
          .optional()
          .describe('Start the eviction on all nodes at once, not on one of a zone every 10 s.'),
      })
      .describe('Takes nodes down.'),
    recover: nodes.describe('Brings failed nodes back. {} means all.'),
    drain: nodes.describe('Cordons nodes and evicts their pods, within disruption budgets.'),
    uncordon: nodes.describe('Lets pods onto drained nodes again. {} means all.'),
    reclaim: nodes
      .extend({ notice: time.optional().describe('The time for the drain. Default: 0s.') })
      .describe('Drains nodes for the notice, and then deletes them.'),
    roll: nodes
      .extend({
        surge: scalar(objectCount)
          .optional()
          .describe('How many new nodes come before old ones go. Default: 1.'),
        unavailable: scalar(objectCount)
          .optional()
          .describe(
            'How many more old nodes go before their replacements come. Default: 0, or 1 if surge is 0.',
          ),
        kubeletVersion: scalar(nonEmpty).optional().describe('Of the new nodes.'),
      })
      .describe('Adds new nodes, drains and deletes as many old ones, and repeats.'),
    replay: z
      .strictObject({
        rows: file.describe('A CSV file, whose cells the template sees as {{row.COLUMN}}.'),
        template: file.describe('The template that is filled in for each row.'),
        namespace: oneOrMore(orExpression(dnsLabel))
          .optional()
          .describe('One namespace, a list to deal objects out over, or an {{expression}}.'),
        at: text
          .optional()
          .describe(
            'The column of the second, or the date and time, at which to create. Default: all at once.',
          ),
        until: text.optional().describe('The column of the time at which to delete. Default: never.'),
        speed: scalar(positiveNumber).optional().describe('60 plays a minute in a second. Default: 1.'),
      })
      .describe('Creates and deletes an object for each row, by a timetable.'),
    run: z
      .array(text)
      .min(1, 'the list is empty')
      .describe('A program and its arguments. No shell reads them.'),
    restart: scalar(dnsLabel).describe(
      'Ends this controller, starts it again, and waits until it has settled.',
    ),
    background: scalar(truth).describe('With run: go on at once, and end the program when the play ends.'),
    wait: z
      .union([
        z
          .strictObject({
            ready: oneOrMore(workloadKey).describe(
              'Deployments, StatefulSets or Jobs, each as NAMESPACE/NAME.',
            ),
            stable: time.describe('The time for which no node may come or go.'),
          })
          .partial()
          .refine((goals) => Object.keys(goals).length === 1, 'give one of ready and stable'),
        scalar(checkedBy(parseWait)),
      ])
      .describe('ready, finished, settled, stable, a pause such as 30s, { ready: [...] } or { stable: 2m }.'),
  })
  .partial();

export type StepFields = z.output<typeof actions> & {
  together?: StepFields[];
  repeat?: { times: number; steps: StepFields[] };
};
export type NodeChoice = z.output<typeof nodes>;

const steps = (): z.ZodArray<z.ZodType<StepFields>> =>
  z.array(step).max(LIMITS.steps, `more than the limit of ${LIMITS.steps} steps`);

const step: z.ZodType<StepFields> = actions
  .extend({
    together: z.lazy(steps).optional().describe('Steps to play at the same time.'),
    repeat: z
      .strictObject({
        times: scalar(wholeNumber(1, LIMITS.steps)).describe('The number of rounds.'),
        steps: z.lazy(() => steps().min(1, 'the list is empty')).describe('Played in order in each round.'),
      })
      .optional()
      .describe('Plays steps several times. One with a name gets metrics for each round, and for all.'),
  })
  .superRefine((fields, context) => {
    const [first, second] = ACTIONS.filter((action) => fields[action] !== undefined);
    const refuse = (message: string, ...path: string[]): void =>
      context.addIssue({ code: 'custom', message, path });
    if (!first) refuse(`this step does nothing. Give it one of ${ACTIONS.join(', ')}, with a value`);
    if (second)
      refuse(`a step does one thing, but this has ${first} and ${second}. Put a "-" before each`, second);
    if (fields.background !== undefined && first !== 'run')
      refuse('only run can be in the background. See together', 'background');
    if (fields.background && (fields.timeout ?? fields.name) !== undefined)
      refuse('a step in the background ends at once, so it takes no timeout or name', 'background');
  })
  .meta({
    id: 'StepDefinition',
    description: 'One step of a Scenario. It does one thing, and may have a name and a timeout.',
  });

export const scenarioSchema = z.strictObject({
  apiVersion: z.literal(API_VERSION),
  kind: z.literal('Scenario'),
  metadata: z.strictObject({ name: scalar(dnsLabel).optional() }).optional(),
  spec: z.strictObject({
    controllers: z
      .array(controllerSchema.meta({ id: 'ScenarioController' }))
      .max(LIMITS.controllers, `more than the limit of ${LIMITS.controllers} controllers`)
      .optional()
      .describe('Programs to run against the cluster, and to measure, for as long as the play lasts.'),
    track: oneOrMore(checkedBy(parseTrack))
      .optional()
      .describe('Times objects until a state, such as databases.example.com:condition=Ready.'),
    steps: steps().describe('Played in order.'),
    expect: z
      .array(scalar(checkedBy(parseExpectation)))
      .optional()
      .describe('Such as pods.pending == 0. A miss gives exit code 3.'),
  }),
});

/** A Scenario, and the document that it stands in. Its paths are relative to that. */
export type Scenario = z.output<typeof scenarioSchema> & { source: SourceDocument };
