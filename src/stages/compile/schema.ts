import * as z from 'zod';
import { objectName } from '../../api/names.js';
import { STAGES } from '../../api/resource.js';
import { InputError } from '../../errors.js';
import { quote } from '../../message.js';
import type { Path } from '../../yaml/document.js';
import { MAX_DURATION_MS, type Parser, truth, wholeNumber } from '../../yaml/scalars.js';
import { scalar, text as anyText } from '../../yaml/schema.js';

/** How plain values are read. A file may spell one in several ways, and the API in one. */
interface Scalars {
  text: z.ZodType<string>;
  /** Text that `parse` accepts. */
  checked: (parse: Parser<string>) => z.ZodType<string>;
  flag: z.ZodType<boolean>;
  count: (most: number) => z.ZodType<number>;
}

const apiVersionName = spelt(
  /^(([a-z\d][a-z\d.-]*\/)?v\d[a-z\d]*)?$/,
  'an apiVersion, such as v1 or apps/v1',
);
const kindName = spelt(/^[A-Z][A-Za-z\d]*$/, 'a kind, such as Pod');
// A patch of "proxy" would be passed on to whatever has the object's address.
const subresourceName = spelt(/^(?!proxy$)[a-z]*$/, 'a subresource that can be patched, such as status');
const userName = spelt(/^[ -~]*$/, 'the name of a user, in plain letters');

function spelt(pattern: RegExp, what: string): Parser<string> {
  return (text) => {
    if (!pattern.test(text)) throw new InputError(`expected ${what}, but got ${quote(text)}`);
    return text;
  };
}

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- the schema is what states the type
export function specSchema({ text, checked, flag, count }: Scalars) {
  const expression = z.strictObject({ expression: text });
  const comparison = z.strictObject({
    key: text.describe('A jq expression.'),
    operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
    values: z.array(text).optional(),
  });
  const requirement = z.strictObject({ ...comparison.shape, jq: comparison, cel: expression }).partial();
  const selector = z.strictObject({
    matchLabels: z.record(z.string(), text),
    matchAnnotations: z.record(z.string(), text),
    matchExpressions: z.array(requirement),
  });
  const source = z.strictObject({ expressionFrom: text, jq: expression, cel: expression }).partial();
  const delay = z.strictObject({
    durationMilliseconds: count(MAX_DURATION_MS),
    durationFrom: source,
    jitterDurationMilliseconds: count(MAX_DURATION_MS).describe('The upper bound of a random delay.'),
    jitterDurationFrom: source,
  });

  const event = z.strictObject({
    type: z.enum(['Normal', 'Warning']).optional(),
    reason: text.optional(),
    message: text.optional(),
  });
  const names = z.array(z.strictObject({ value: text }));
  const finalizers = z.strictObject({ add: names, remove: names, empty: flag }).partial();
  const user = z.strictObject({ username: checked(userName) });
  const write = {
    template: text.describe('A Go template that prints YAML.'),
    subresource: checked(subresourceName).optional(),
    impersonation: user.optional(),
  };
  const patch = z.strictObject({
    ...write,
    root: text.optional(),
    type: z.enum(['json', 'merge', 'strategic']).optional(),
  });
  const apply = z.strictObject({ ...write, type: z.enum(['apply', 'merge', 'strategic']).optional() });
  const step = z.strictObject({ event, finalizers, delete: flag, patch, apply });
  const next = z.strictObject({
    event,
    finalizers,
    patches: z.array(patch),
    statusTemplate: text.describe('A Go template that prints a patch of the status.'),
    statusSubresource: checked(subresourceName),
    statusPatchAs: user,
    delete: flag,
  });

  return z.strictObject({
    resourceRef: z
      .strictObject({
        apiGroup: checked(apiVersionName).describe('An apiVersion. Default: v1.').optional(),
        kind: checked(kindName),
      })
      .describe('The kind that the Stage acts on.'),
    selector: selector.partial().describe('All of it must hold. With none, nothing matches.').optional(),
    weight: count(2 ** 31)
      .describe('Its share of the chance when several Stages match.')
      .optional(),
    weightFrom: source.optional(),
    delay: delay.partial().optional(),
    next: next.partial().describe('What to do, if there are no steps.').optional(),
    steps: z.array(step.partial()).describe('What to do, in order.').optional(),
    immediateNextStage: flag.optional(),
  });
}

export const stageSchema = z.strictObject({
  apiVersion: z.literal(STAGES.apiVersion),
  kind: z.literal('Stage'),
  metadata: z.object({ name: scalar(objectName) }),
  spec: specSchema({
    text: anyText,
    checked: scalar,
    flag: scalar(truth),
    count: (most) => scalar(wholeNumber(0, most)),
  }),
  status: z.unknown().optional(),
});

export type StageSpec = z.output<typeof stageSchema>['spec'];

/** A Stage as data, which is how it is stored and passed on. */
export interface StageDocument {
  apiVersion: string;
  kind: 'Stage';
  metadata: { name: string };
  spec: StageSpec;
}

/** The kind that a Stage acts on. */
export interface ResourceRef {
  apiVersion: string;
  kind: string;
}

export function resourceRefOf({ resourceRef: { apiGroup, kind } }: StageSpec): ResourceRef {
  return { apiVersion: apiGroup || 'v1', kind };
}

export type StageStep = NonNullable<StageSpec['steps']>[number];

/** A step that does one thing. `template` is the path of its template in the spec, if it has one. */
export type SingleStep = StageStep & { template: Path };

/** What a Stage does, in order, whether it says so in `steps` or in `next`. Only events follow a deletion. */
export function stepsOf({ steps = [], next = {} }: StageSpec): SingleStep[] {
  const all = (steps.length > 0 ? steps.flatMap(split) : fromNext(next)).filter(
    (step) => step.event ?? step.finalizers ?? step.patch ?? step.apply ?? step.delete,
  );
  const deletion = all.findIndex((step) => step.delete);
  return all.filter(({ event }, index) => deletion < 0 || index <= deletion || event);
}

function split({ event, finalizers, delete: deletes, patch, apply }: StageStep, index: number): SingleStep[] {
  return [
    { event, template: [] },
    { finalizers, template: [] },
    { delete: deletes, template: [] },
    { patch, template: ['steps', index, 'patch', 'template'] },
    { apply, template: ['steps', index, 'apply', 'template'] },
  ];
}

function fromNext(next: NonNullable<StageSpec['next']>): SingleStep[] {
  const { event, finalizers, patches = [], statusSubresource: subresource = 'status' } = next;
  const template = patches.length === 0 && next.statusTemplate;
  return [
    { event, template: [] },
    { finalizers, template: [] },
    ...patches.map((patch, index) => ({ patch, template: ['next', 'patches', index, 'template'] })),
    {
      patch: template
        ? { template, root: 'status', subresource, impersonation: next.statusPatchAs }
        : undefined,
      template: ['next', 'statusTemplate'],
    },
    { delete: next.delete, template: [] },
  ];
}
