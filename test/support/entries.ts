// Stands in for the entry function of every feature, and for the way to a cluster, to show what a face hands them.
import { readFileSync } from 'node:fs';
import ts from 'typescript';
import { onTestFinished, vi } from 'vitest';
import * as bench from '../../src/bench/bench.js';
import * as clone from '../../src/clone/clone.js';
import * as adapt from '../../src/cluster/adapt.js';
import * as cluster from '../../src/cluster/cluster.js';
import * as snapshot from '../../src/cluster/snapshot/snapshot.js';
import * as state from '../../src/cluster/state.js';
import * as fit from '../../src/fit/fit.js';
import * as fleet from '../../src/fleet/fleet.js';
import * as connection from '../../src/kube/http/connection.js';
import * as simulate from '../../src/kubelet/kubelet.js';
import * as drain from '../../src/outage/drain-nodes.js';
import * as outage from '../../src/outage/outage.js';
import * as record from '../../src/record/record.js';
import * as plan from '../../src/scenario/plan.js';
import * as play from '../../src/scenario/play.js';
import * as trials from '../../src/scenario/repeats.js';
import * as status from '../../src/status/status.js';
import { Tally } from '../../src/write/engine/tally.js';
import * as remove from '../../src/write/remove-fleet.js';
import * as write from '../../src/write/write.js';
import { inHome, inProject, save } from './files.js';

export const [RECORDING, BENCH] = ['recording-1.json', 'v1/bench.json'].map((name) =>
  inProject('test/fixtures', name),
);
const { readState } = state;
const read = (file) => JSON.parse(readFileSync(file, 'utf8'));

/** Saves two local clusters that are stopped, and gives the list to which each call is added. */
export function spyOnEntries() {
  for (const name of ['default', 'other']) {
    const workdir = inHome('.fake-nodes/clusters', name);
    const settings = { kwok: {}, kwokctl: {}, componentsPatches: [] };
    save(`.fake-nodes/clusters/${name}/cluster.json`, {
      version: 1,
      name,
      workdir,
      settings,
      ports: { 'kube-apiserver': name.length },
      processes: {},
    });
    save(`.fake-nodes/clusters/${name}/kubeconfig`, name);
    save(`.fake-nodes/clusters/${name}/logs/etcd.log`, 'line\n'.repeat(20));
  }
  const calls = [];
  const summary = { ...new Tally().summary('fake'), seconds: 1, nodes: [], unlisted: [] };
  const results = [
    [write, { writeFleet: summary }],
    [remove, { removeFleet: summary }],
    [
      outage,
      {
        failFakeNodes: summary,
        recoverFakeNodes: summary,
      },
    ],
    [drain, { drainFakeNodes: summary, uncordonFakeNodes: summary }],
    [status, { readStatus: { fleets: [], pending: [] }, watchStatus: undefined }],
    [simulate, { runKubelet: undefined }],
    [bench, { runBench: read(BENCH) }],
    [record, { runRecording: read(RECORDING) }],
    [play, { playScenario: read(RECORDING) }],
    [trials, { playRepeatedly: { recordings: [read(RECORDING)] }, playOnNewCluster: read(RECORDING) }],
    [clone, { cloneFleet: { name: 'clone', nodes: [] } }],
    [fit, { findFit: { results: [] } }],
    [snapshot, { saveCluster: 1, restoreCluster: { cluster: readState('default'), objects: 1 } }],
    [cluster, { clusterUp: readState('default'), clusterStop: undefined, clusterDown: true }],
    [adapt, { adaptToPresentSize: undefined }],
  ];
  for (const [module, entries] of results)
    for (const [name, result] of Object.entries(entries))
      vi.spyOn(module, name).mockImplementation(async (...args) => {
        if (typeof args[0] === 'function') await args[0](async () => undefined);
        calls.push([name, await describe(args.map((arg, index) => onlyDeclared(name, index, arg)))]);
        return result;
      });
  vi.spyOn(connection, 'connectTo').mockImplementation((options) => async (work) => {
    calls.push(['connect', await describe(options)]);
    return work({
      target: {
        isLocal: options.kubeconfig?.includes('.fake-nodes'),
        context: 'test',
        server: new URL('https://127.0.0.1:0'),
        user: {},
      },
    });
  });
  for (const lookup of ['localClusterAt', 'simulatedClusterAt'] as const)
    vi.spyOn(state, lookup).mockImplementation(({ isLocal }) => (isLocal ? readState('default') : undefined));
  onTestFinished(() => vi.restoreAllMocks());
  return calls;
}

let declaredOptions;

/** An argument without the fields that the function's type lacks. A face may pass all its options on, and those would be ignored. */
function onlyDeclared(name, index, arg) {
  declaredOptions ??= readDeclaredOptions();
  const fields = declaredOptions.get(`${name} ${index}`);
  return fields && arg
    ? Object.fromEntries(Object.entries(arg).filter(([key]) => fields.includes(key)))
    : arg;
}

/** The fields of each parameter whose type is named `…Options`, by the function's name and the parameter's index. */
function readDeclaredOptions() {
  const program = ts.createProgram([inProject('src/index.ts')], {
    module: ts.ModuleKind.NodeNext,
    types: [],
  });
  const checker = program.getTypeChecker();
  const functions = program
    .getSourceFiles()
    .filter(({ isDeclarationFile }) => !isDeclarationFile)
    .flatMap(({ statements }) => statements.filter(ts.isFunctionDeclaration));
  return new Map(
    functions.flatMap(({ name, parameters }) =>
      parameters.flatMap((parameter, index) =>
        /Options|Query/.test(parameter.type?.getText() ?? '')
          ? [
              [
                `${name.text} ${index}`,
                checker
                  .getTypeFromTypeNode(parameter.type)
                  .getProperties()
                  .map((field) => field.name),
              ],
            ]
          : [],
      ),
    ),
  );
}

/** For a command whose whole work is to build and plan, and which prints only that it went well. */
export function spyOnBuilding(calls) {
  for (const [module, name] of [
    [fleet, 'buildFleet'],
    [plan, 'planScenario'],
  ]) {
    const original = module[name];
    vi.spyOn(module, name).mockImplementation(async (...args) => {
      calls.push([name, await describe(name === 'buildFleet' ? args : args.slice(1))]);
      return original(...args);
    });
  }
}

/** What some functions give, since an option may reach a feature only through one of them. */
const CALLS = {
  confirm: (confirm) => confirm('?'),
  objectAt: (objectAt) => objectAt(0),
  specWith: (specWith) => specWith({ count: 1 }),
  connectTo: (connectTo) => connectTo('kubeconfig')(async () => undefined),
  onStarted: (onStarted) => onStarted({ nodes: 0, pods: 0 }),
};

async function describe(value, key = '') {
  if (typeof value === 'function')
    return Object.hasOwn(CALLS, key) ? describe(await CALLS[key](value)) : 'function';
  if (value instanceof AbortSignal) return 'signal';
  if (typeof value !== 'object' || value === null) return value;
  const described = [];
  // Where a value was set says nothing of whether it is used.
  for (const [name, inner] of Object.entries(value))
    if (inner !== undefined && name !== 'places') described.push([name, await describe(inner, name)]);
  return described;
}
