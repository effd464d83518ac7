import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Admission } from '../../src/write/direct/admission.js';
import { takeApart } from '../../src/write/direct/variables.js';

const pod = (name, labels = {}, spec = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name, labels },
  spec,
});

/** A server that fills in a default, forces one label, copies another where asked, and refuses what is invalid. */
function serve({ metadata, spec, ...rest }) {
  if (/[A-Z ]/.test(metadata.name + metadata.labels.rack + spec.nodeName) || spec.cpu === '0')
    return undefined;
  return {
    ...rest,
    metadata: { ...metadata, labels: { ...metadata.labels, forced: 'a' } },
    spec: { ...spec, priority: 0, limit: spec.cpu, ...(spec.copies && { copy: metadata.labels.rack }) },
  };
}

function counting(answer = serve) {
  const dryRun = async (object) => {
    dryRun.calls++;
    return answer(object);
  };
  return Object.assign(dryRun, { calls: 0 });
}

test('whatever the order and the overlap, each object is foretold as the server would answer', async () => {
  const of = (...values) => fc.constantFrom(...values);
  const traits = fc.record({
    ...{ name: of('a', 'b', 'c', 'Bad'), rack: of('r1', 'r2', 'r3', 'no good'), forced: of('a', 'b') },
    ...{ nodeName: of('n1', 'n2', 'N'), cpu: of('1', '0'), copies: fc.boolean() },
  });
  await fc.assert(
    fc.asyncProperty(
      fc.scheduler(),
      fc.array(traits, { maxLength: 40, size: 'max' }),
      async (scheduler, all) => {
        const admission = new Admission();
        const objects = all.map(({ name, rack, forced, ...spec }) => pod(name, { rack, forced }, spec));
        const dryRun = scheduler.scheduleFunction(counting());
        const answers = objects.map(async (object) => {
          await scheduler.schedule(Promise.resolve());
          return admission.admit(object, dryRun);
        });
        expect(await scheduler.waitFor(Promise.all(answers))).toEqual(objects.map(serve));
      },
    ),
  );
});

test('objects of one shape cost two dry runs, even with random token volumes, and another setting costs its own', async () => {
  const admission = new Admission();
  const dryRun = counting((object) => ({ ...serve(object), volume: `kube-api-access-abcd${dryRun.calls}` }));
  const admit = (n, setting) =>
    admission.admit(pod(`p${n}`, { rack: `r${n}` }, { nodeName: `n${n}` }), dryRun, setting);
  await Promise.all(Array.from({ length: 100 }, (_, n) => admit(n)));
  expect(dryRun.calls).toBe(2);
  await admit(0, 'another zone');
  expect(dryRun.calls).toBe(3);
});

test('a refusal is not remembered', async () => {
  const admission = new Admission();
  const dryRun = counting((object) => (object.metadata.name.startsWith('taken') ? undefined : serve(object)));
  for (const name of ['taken1', 'a', 'taken2', 'b', 'c', 'd'])
    await admission.admit(pod(name, { rack: 'r' }, { nodeName: 'n' }), dryRun);
  expect(dryRun.calls).toBe(4);
});

test.each([
  [{ podCIDR: '10.0.1.0/24', podCIDRs: ['10.0.1.0/24', 'fd00::/64'] }, {}, 3],
  [{ podCIDR: '10.0.1.5/24', podCIDRs: ['10.0.1.5/24'] }, {}, 0],
  [{ podCIDR: '10.0.1.0/24', podCIDRs: ['10.0.1.0/24', '10.0.2.0/24'] }, {}, 0],
  [{ podCIDR: '10.0.1.0/24', podCIDRs: ['10.0.2.0/24'] }, {}, 0],
  [{ podCIDR: 'nonsense', podCIDRs: ['nonsense'] }, {}, 0],
  [{}, { note: 'x', 'controller.kubernetes.io/pod-deletion-cost': 'x' }, 1],
  [{}, { note: 'x'.repeat(300_000) }, 0],
])('only what we can judge is a variable: %j', (spec, annotations, count) => {
  const { variables } = takeApart({
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name: 'n', annotations },
    spec,
  });
  expect(variables).toHaveLength(1 + count);
});
