import { expect, test } from 'vitest';
import { CONFIG_MAPS } from '../../../src/api/resource.js';
import { LoopGuard } from '../../../src/stages/controller/loop-guard.js';
import { StageController } from '../../../src/stages/controller/stage-controller.js';
import { compileNamed, StageSet } from '../../../src/stages/controller/stage-set.js';
import { fakeInformer, fakeKubelet } from '../../support/kubelet.js';
import { stageDocument, where } from '../../support/stages.js';

const stage = (name, spec) => stageDocument(name, 'ConfigMap', spec);
const patching = (template) => [{ patch: { template } }];

/** A controller for one ConfigMap, to which the server applies each patch of `data`. */
async function start(stages, refuse = () => undefined) {
  const objects = fakeInformer();
  let version = 0;
  const put = (data) => {
    const object = {
      metadata: { name: 'm', namespace: 'x', uid: '1', resourceVersion: String(++version) },
      data,
    };
    objects.put(object);
    return object;
  };
  const events = [];
  const more = {
    set: await StageSet.of(stages),
    loops: new LoopGuard(),
    recorder: { record: (...args) => events.push(args[3].reason) },
  };
  const kubelet = fakeKubelet(
    ({ body }) => refuse() ?? put({ ...objects.cache.get('x/m').data, ...body.data }),
    more,
  );
  StageController.start(kubelet.context, { resource: CONFIG_MAPS, objects, view: (object) => object });
  return { ...kubelet, put, objects, events, times: () => kubelet.writes().map(({ at }) => at) };
}

const LATE = stage('late', {
  selector: where({ '.data.done': false }),
  delay: { durationMilliseconds: 5000 },
  steps: patching('data: { done: "yes" }'),
});

test('a Stage runs once after its delay, which a change of the object starts anew', async () => {
  const { put, clock, times } = await start([LATE]);
  put({});
  await clock.advance(3000);
  put({ other: 'change' });
  await clock.advance(60_000);
  expect(times()).toEqual([8000]);
});

test('the Stage of an object that is gone does not run', async () => {
  const { put, objects, clock, times } = await start([LATE]);
  put({});
  await clock.advance(3000);
  objects.drop('x/m');
  await clock.advance(60_000);
  expect(times()).toEqual([]);
});

test('a refusal that may be a race is tried five times more, and then told', async () => {
  const { put, clock, times, warnings } = await start([LATE], () => 422);
  put({});
  await clock.advance(60_000);
  expect(times()).toEqual([5000, 5100, 5300, 5700, 6500, 8100]);
  expect(warnings).toEqual([expect.stringContaining('Stage "late" failed on ConfigMap x/m')]);
});

test('a loop gets twenty turns at once, and then ever longer pauses', async () => {
  const { put, clock, times } = await start([
    stage('spin', { steps: patching('data: { turns: "{{ add1 .data.turns }}" }') }),
  ]);
  put({ turns: '0' });
  for (let turn = 0; turn < 10; turn++) await clock.advance(0);
  await clock.advance(10_000);
  expect(times()).toEqual([...Array(20).fill(0), 1000, 3000, 7000]);
});

test('a change of other Stages does not repeat the one that has run', async () => {
  const { context, put, clock, events } = await start([
    stage('once', { next: { event: { reason: 'Seen' } } }),
  ]);
  put({});
  await clock.advance(1000);
  context.set.replaceObjects([
    await compileNamed(stage('never', { selector: { matchLabels: { no: 'such' } }, next: { delete: true } })),
  ]);
  await clock.advance(60_000);
  expect(events).toEqual(['Seen']);
});
