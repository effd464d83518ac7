import { expect, test } from 'vitest';
import { startStorageController } from '../../src/kubelet/addons/storage.js';
import { fakeInformer, fakeKubelet } from '../support/kubelet.js';

test.each([
  [true, [3000]],
  [false, []],
])(
  'a claim whose class never comes is served after a moment only on a local cluster: %s',
  async (isLocal, times) => {
    const informers = {};
    const follow = async ({ kind }) => (informers[kind] = fakeInformer());
    const { context, clock, writes } = fakeKubelet(undefined, { isLocal, follow });
    await startStorageController(context, undefined);
    const metadata = {
      name: 'data',
      namespace: 'shop',
      uid: '1',
      creationTimestamp: new Date(clock.now()).toISOString(),
    };
    informers.PersistentVolumeClaim.put({ metadata, spec: { storageClassName: 'unknown' } });
    await clock.advance(3600_000);
    expect(writes().flatMap(({ body, at }) => (body.kind === 'PersistentVolume' ? at : []))).toEqual(times);
  },
);
