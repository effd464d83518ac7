import { expect, test } from 'vitest';
import {
  checkPlaysAgree,
  mergeSettings,
  outdatedComponents,
  settingsInEffect,
} from '../../src/cluster/settings.js';

const settings = { kwok: {}, kwokctl: {}, componentsPatches: [], with: ['events'] };
const play = (more = {}) => ({ process: 'alive', byFleet: {}, clusterWide: {}, ...more });
const scheduler = { place: 'a.yaml', fields: { profiles: [] } };

test.each([
  [{}, []],
  [{ with: ['events'] }, []],
  [{ with: ['logs'] }, ['run']],
  [{ admitAll: true }, ['run']],
  [{ scheduler }, ['kube-scheduler']],
  [{ kwok: { nodeLeaseDurationSeconds: 9 } }, ['kube-controller-manager', 'run']],
])('%j restarts %j', (asked, components) =>
  expect(outdatedComponents({ settings }, { settings: mergeSettings(settings, asked) })).toEqual(components),
);

test("plays add to the cluster's settings without changing them, and one with none restarts nothing", () => {
  const plays = {
    a: play({ with: ['logs'], byFleet: { a: { admitAll: true } } }),
    b: play({ clusterWide: { scheduler } }),
  };
  expect(settingsInEffect({ settings, plays })).toEqual({
    ...settings,
    with: ['events', 'logs'],
    scheduler,
    byFleet: { a: { admitAll: true } },
  });
  expect(outdatedComponents({ settings, plays }, { settings })).toEqual(['kube-scheduler', 'run']);
  expect(outdatedComponents({ settings }, { settings, plays: { a: play() } })).toEqual([]);
});

test('a play whose settings hold for all pods runs alone', () => {
  const wide = play({ clusterWide: { scheduler } });
  expect(() => checkPlaysAgree({ a: wide }, 'b', play())).toThrow('the scheduler config would hold for both');
  expect(() => checkPlaysAgree({ a: play() }, 'b', wide)).toThrow('the scheduler config would hold for both');
  expect(() => checkPlaysAgree({ a: play() }, 'a', play())).toThrow('under way');
  expect(() => checkPlaysAgree({ a: play(), kept: play({ process: undefined }) }, 'b', play())).not.toThrow();
});
