import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { chooseStage, pickByWeight } from '../../../src/stages/compile/choice.js';
import { compilePath, compileInJq } from '../../../src/stages/compile/jq.js';
import { withTimeLimit } from '../../../src/stages/compile/time-limit.js';
import { MOMENT, POD, stageOf } from './support.js';

const matches = async (selector) => (await stageOf({ selector })).matches(POD, MOMENT);
const cel = (expression) => ({ matchExpressions: [{ cel: { expression } }] });
const from = (name) => ({ expressionFrom: `.metadata.annotations["${name}"]` });

describe('selectors', () => {
  test('none matches nothing, an empty one everything, and all parts must hold', async () => {
    const selectors = [
      undefined,
      {},
      { matchLabels: { app: 'shop' }, matchAnnotations: { blank: '' } },
      { matchLabels: { app: 'shop' }, matchAnnotations: { absent: '' } },
      { matchLabels: { app: 'shop' }, ...cel('false') },
    ];
    expect(await Promise.all(selectors.map(matches))).toEqual([false, true, true, false, false]);
  });

  test.each([
    ['.status.conditions.[] | select( .type == "Ready" ) | .status', ['False'], true],
    ['.status.conditions[] | select(.type != "Ready") | .status', ['False'], false],
    ['.spec.containers[].name', ['x', 'b'], true],
    ['.spec.hostNetwork', ['false'], true],
    ['.spec.priority', ['5'], false],
    ['.spec.priority | tostring', ['5'], true],
    ['.spec.containers | length', ['2'], true],
    ['.spec.priority > 4 and (.metadata.name | test("^w"))', ['true'], true],
    ['.metadata.annotations.blank', undefined, true],
    ['.spec.hostNetwork', undefined, true],
    ['.metadata.deletionTimestamp', undefined, false],
    ['.metadata.ownerReferences.[].kind', undefined, false],
    ['.metadata.name, error("late")', undefined, false],
    ['env.HOME | select(startswith("/tmp"))', undefined, false],
  ])('jq: %s in %j is %s', async (key, values, holds) => {
    const [operator, opposite] = values ? ['In', 'NotIn'] : ['Exists', 'DoesNotExist'];
    expect(await matches({ matchExpressions: [{ key, operator, values }] })).toBe(holds);
    expect(await matches({ matchExpressions: [{ jq: { key, operator: opposite, values } }] })).toBe(!holds);
  });

  test('the short cut for paths gives what jq itself gives', async () => {
    const key = fc.constantFrom('a', 'b');
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom('x', 'y', null, true, 0.5),
        fc.array(tie('value'), { maxLength: 2 }),
        fc.dictionary(key, tie('value'), { noNullPrototype: true }),
      ),
    }));
    const inputs = fc.sample(value, 40);
    for (const path of [
      '.a.b',
      '.a["b"]',
      '."a".[1]',
      '.[] | .a[]',
      '.[] | select(.a == "x") | .b',
      'select(.[] != "x")',
    ]) {
      const [short, real] = [compilePath(path), await compileInJq(path)];
      expect(inputs.map(short), path).toEqual(inputs.map(real));
    }
  });

  test.each([
    '!has(self.metadata.deletionTimestamp) && self.metadata.labels.app in ["shop"]',
    'self.spec.priority > 4 && self.spec.priority == 5',
    'self.status.conditions.exists(c, c.type == "Ready" && c.status == "False")',
    'self.SinceSecond() == 10.0 && UnixSecond(Now()) == 1893456010.0 && Rand() == 0.25',
    'Quantity(self.spec.containers[0].cpu) + "200m".Quantity() == Quantity("0.3")',
    'Quantity("1Gi") * 2 > Quantity("2G")',
  ])('CEL: %s', async (expression) => {
    expect([await matches(cel(expression)), await matches(cel(`!(${expression})`))]).toEqual([true, false]);
  });

  test('an expression that never ends is cut off, once', async () => {
    const stage = await stageOf({
      selector: { matchExpressions: [{ key: 'last(repeat(1))', operator: 'Exists' }] },
    });
    for (let n = 0; n < 200; n++)
      expect(() => stage.matches(POD, MOMENT)).toThrow('longer than the limit of 1s');
    expect(await matches({ matchExpressions: [{ key: '1 + 1', operator: 'In', values: ['2'] }] })).toBe(true);
  });
});

test.each([
  [{}, [0, 0]],
  [{ durationMilliseconds: 100, jitterDurationMilliseconds: 500 }, [100, 500]],
  [{ durationMilliseconds: 100, jitterDurationMilliseconds: 40 }, [40, 40]],
  [{ durationMilliseconds: 100, durationFrom: from('example.com/wait') }, [90_000, 90_000]],
  [{ durationMilliseconds: 100, durationFrom: from('until') }, [5000, 5000]],
  [{ durationMilliseconds: 100, durationFrom: from('absent') }, [100, 100]],
  [{ durationMilliseconds: 100, durationFrom: from('odd') }, [100, 100]],
  [{ durationMilliseconds: 100, jitterDurationMilliseconds: 500, durationFrom: from('blank') }, [0, 0]],
  [
    { durationMilliseconds: 100, jitterDurationMilliseconds: 500, jitterDurationFrom: from('blank') },
    [100, 100],
  ],
  [
    {
      durationFrom: { cel: { expression: '2000000' } },
      jitterDurationFrom: { cel: { expression: 'duration("1s")' } },
    },
    [2, 1000],
  ],
])('the delay %j lies in %j', async (delay, bounds) => {
  expect((await stageOf({ delay })).delay(POD, MOMENT)).toEqual(bounds);
});

test.each([
  [from('weight'), 7],
  [from('absent'), 2],
  [from('odd'), undefined],
  [{ jq: { expression: '.spec.priority' } }, 5],
  [{ cel: { expression: 'size(self.spec.containers) * 4' } }, 8],
])('a weight of 2 that comes from %j is %s', async (weightFrom, weight) => {
  expect((await stageOf({ weight: 2, weightFrom })).weigh(POD, MOMENT)).toBe(weight);
});

test.each([
  [
    [1, 0, 3],
    [30, 0, 90],
  ],
  [
    [0, 0, undefined],
    [60, 60, 0],
  ],
  [
    [undefined, undefined],
    [60, 60],
  ],
])('the weights %j share 120 even draws as %j', (weights, shares) => {
  const picks = Array.from({ length: 120 }, (_, n) => pickByWeight(weights, (n + 0.5) / 120));
  expect(weights.map((_, index) => picks.filter((pick) => pick === index).length)).toEqual(shares);
});

test('a Stage that fails on an object is reported and passed over, and a lone match needs no weight', async () => {
  const stages = [
    await stageOf({ weight: 9, selector: cel('self.spec.absent == 1') }, 'broken'),
    await stageOf({ delay: { durationMilliseconds: 100, jitterDurationMilliseconds: 500 } }, 'sound'),
  ];
  const failures = [];
  const choice = chooseStage(stages, POD, MOMENT, ({ name }, { message }) => failures.push([name, message]));
  expect([choice.stage.name, choice.delayMs]).toEqual(['sound', 200]);
  expect(failures).toEqual([['broken', expect.stringMatching(/cel\.expression.*absent/)]]);
});

test('a Stage whose delay cannot be worked out is not played at once', async () => {
  const stage = await stageOf({ delay: { durationFrom: { cel: { expression: 'self.absent' } } } });
  const failures = [];
  expect(chooseStage([stage], POD, MOMENT, (failed) => failures.push(failed))).toBeUndefined();
  expect(failures).toEqual([stage]);
});

test('a pause of the process is not held against an expression', () => {
  let calls = 0;
  const paused = withTimeLimit(() =>
    calls++ === 0 ? Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5000) : 'done',
  );
  expect([paused(), paused()]).toEqual(['done', 'done']);
});
