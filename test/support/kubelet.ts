// What a controller needs around it, with no server and no real time.
import { onTestFinished } from 'vitest';
import { ApiError } from '../../src/kube/http/api-error.js';
import { Activity } from '../../src/kubelet/activity.js';
import { fakeClock } from './clock.js';

/** Stands in for an informer. `put` and `drop` are the changes that a watch would show. */
export function fakeInformer(objects = []) {
  const keyOf = ({ metadata: { namespace, name } }) => (namespace ? `${namespace}/${name}` : name);
  const [cache, hidden, handlers] = [new Map(objects.map((each) => [keyOf(each), each])), new Map(), []];
  const change = (key, now) => {
    const before = cache.get(key);
    if (now) cache.set(key, now);
    else cache.delete(key);
    for (const { onChange } of handlers) onChange({ key, before, now, isInitial: false });
  };
  return {
    ...{ cache, hidden, drop: (key) => change(key), put: (object) => change(keyOf(object), object) },
    subscribe(handler) {
      handlers.push(handler);
      for (const [key, now] of cache) handler.onChange({ key, now, isInitial: true });
    },
    index: (valueOf) => (value) => [...cache.keys()].filter((key) => valueOf(cache.get(key)) === value),
    hide(key) {
      hidden.set(key, cache.get(key));
      change(key);
    },
    reveal(key) {
      const object = hidden.get(key);
      if (hidden.delete(key)) change(key, object);
    },
  };
}

/** `answer` gets each request, and gives the body of the reply, or the status of a refusal. */
export function fakeKubelet(answer = () => ({ metadata: {}, items: [] }), more = {}) {
  const [stopper, clock, tasks, requests, warnings] = [new AbortController(), fakeClock(), [], [], []];
  const connection = {
    target: { user: {} },
    giveUp: (error) => error,
    async attempt(request) {
      requests.push({ ...request, at: clock.monotonic() });
      const body = answer(request);
      if (typeof body === 'number') return { error: new ApiError('refused', body) };
      return { reply: { status: 200, chunks: [Buffer.from(JSON.stringify(body))] } };
    },
  };
  const context = {
    ...{ clock, client: { connection, signal: stopper.signal }, config: { kwok: {} }, concurrency: 2 },
    ...{ queues: new Set(), nodes: fakeInformer(), start: (task) => tasks.push(task) },
    activity: new Activity((warning) => warnings.push(warning)),
    ...more,
  };
  const stop = () => {
    stopper.abort();
    return Promise.all(tasks);
  };
  onTestFinished(() => stopper.abort());
  return { context, clock, stop, warnings, writes: () => requests.filter(({ method }) => method !== 'GET') };
}
