import { expect, test } from 'vitest';
import { pause } from '../../src/clock.js';
import { backlogOf } from '../../src/fleet/node/backlog.js';
import { reportBacklogs } from '../../src/kubelet/backlog-reporter.js';
import { WorkQueue } from '../../src/kubelet/work-queue.js';
import { fakeKubelet } from '../support/kubelet.js';

/** Two workers, each of which needs just under a second for a key, get so many keys at once. Gives the notes of the next minute. */
async function notesOf(keys) {
  const { context, clock, writes } = fakeKubelet();
  const queue = new WorkQueue(context, 'updating a pod', () => pause(990, undefined, clock));
  for (let n = 0; n < keys; n++) queue.add(`pod-${n}`);
  let renewals = 0;
  void reportBacklogs(context, () => `node-${renewals++}`);
  await clock.advance(60_000);
  return writes().map(({ path, body, at }) => ({ lease: path.split('/').at(-1), at, ...body.metadata }));
}

test('work that has waited ten seconds is noted on one lease, again every five, and no more once it is done', async () => {
  const notes = await notesOf(36);
  expect(notes.map(({ lease, at, annotations }) => [lease, at, annotations['fake-nodes/behind']])).toEqual([
    ['node-10', 10_000, 'is 10 s behind, with 16 objects in its queue for updating a pod'],
    ['node-10', 15_000, 'is 15 s behind, with 6 objects in its queue for updating a pod'],
    ['node-10', 17_000, null],
  ]);
});

test('a kubelet that keeps up notes nothing', async () => {
  expect(await notesOf(18)).toEqual([]);
});

test('the note of a kubelet that has ended is believed for only 15 s', async () => {
  const [note] = await notesOf(36);
  const written = Number(note.labels['fake-nodes/behind']);
  expect([14_999, 15_000].map((ms) => backlogOf(note, written + ms))).toEqual([
    expect.stringContaining('10 s behind'),
    undefined,
  ]);
  expect(backlogOf({ labels: {} }, written)).toBeUndefined();
});
