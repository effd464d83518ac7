import type { ServerResponse } from 'node:http';
import { keyOf, type LivePod } from '../../api/object.js';
import { type ContainerStatus, isFinished, statusOf } from '../../api/status.js';
import { isUp } from '../../fleet/node/failure.js';
import type { Change } from '../../kube/watch/informer.js';
import type { PodContext } from '../context.js';
import { compileByFleet, compileRules } from '../pod/lifecycle.js';
import { refuse, type Route } from './endpoint.js';

/** Serves `kubectl logs` from the statuses in the cache. */
export function logRoute({ nodes, pods, config }: PodContext): Route {
  const scriptOf = compileByFleet(config, nodes.cache, ({ lifecycle }) =>
    compileRules(lifecycle?.rules ?? [], ({ logs }) => logs),
  );
  const followers = new Set<(change: Change<LivePod>) => void>();
  pods.subscribe({ onChange: (change) => followers.forEach((follower) => follower(change)) });

  function stream(
    pod: LivePod,
    container: string,
    run: ContainerRun,
    query: URLSearchParams,
    response: ServerResponse,
  ): void {
    const script = scriptOf(pod);
    let room = Number(query.get('limitBytes') ?? Infinity);
    const write = (lines: LogLine[]): void => {
      const bytes = Buffer.from(formatLines(lines, query)).subarray(0, room);
      room -= bytes.length;
      response.write(bytes);
    };
    const soFar = linesOf(container, run, script);
    response.writeHead(200, { 'content-type': 'text/plain' }).flushHeaders();
    write(selectLines(soFar, query, Date.now()));
    if (query.get('follow') !== 'true' || run.finishedAt || room === 0) return void response.end();

    const follower = ({ key, now }: Change<LivePod>): void => {
      if (key !== keyOf(pod.metadata)) return;
      const status = now && statusOf(now, container);
      const latest = status && runsOf(status).find(({ containerID }) => containerID === run.containerID);
      if (latest && !latest.finishedAt) return;
      followers.delete(follower);
      if (latest) write(linesOf(container, latest, script).slice(soFar.length));
      response.end();
    };
    followers.add(follower);
    response.on('close', () => followers.delete(follower));
  }

  return ({ pathname, searchParams: query }, response) => {
    const [, key = '', name = '', container = ''] =
      /^\/containerLogs\/([^/]+\/([^/]+))\/([^/]+)$/.exec(pathname) ?? [];
    if (!key) return false;
    const pod = pods.cache.get(key);
    const node = nodes.cache.get(pod?.spec?.nodeName ?? '');
    const status = pod && statusOf(pod, container);
    const isPrevious = query.get('previous') === 'true';
    const run = status && (isPrevious ? status.lastState?.terminated : runsOf(status)[0]);
    const reason = status?.state?.waiting?.reason ?? 'ContainerCreating';
    const subject = `container "${container}" in pod "${name}"`;
    if (node && !isUp(node)) refuse(response, 400, `the node ${node.metadata.name} is down`);
    else if (pod && run) stream(pod, container, run, query, response);
    else if (isPrevious) refuse(response, 400, `previous terminated ${subject} not found`);
    else if (pod && isFinished(pod)) refuse(response, 400, `${subject} is not available`);
    else refuse(response, 400, `${subject} is waiting to start: ${reason}`);
    return true;
  };
}

export interface LogLine {
  time: string;
  text: string;
}

/** One run of a container. */
export interface ContainerRun {
  containerID?: string;
  startedAt?: string;
  finishedAt?: string;
  exitCode?: number;
  reason?: string;
}

/** The runs that a status knows of, the latest first. */
export function runsOf({ state, lastState, containerID }: ContainerStatus): ContainerRun[] {
  const runs = [
    state?.running && { ...state.running, containerID },
    state?.terminated,
    lastState?.terminated,
  ];
  return runs.flatMap((run) => (run?.startedAt ? run : []));
}

/** The log of a container's run so far: the text of a lifecycle rule, or else a line each for its start and its exit. */
export function linesOf(container: string, run: ContainerRun, script: string | undefined): LogLine[] {
  const { startedAt: time = '', finishedAt, exitCode, reason } = run;
  if (script !== undefined)
    return (script.match(/.*\n|.+/g) ?? []).map((line) => ({ time, text: line.replace(/\n$/, '') }));
  const start = { time, text: `Container ${container} started. Nothing runs in it: its node is fake.` };
  const text = `Container ${container} exited with code ${exitCode ?? 0} (${reason ?? ''}).`;
  return finishedAt ? [start, { time: finishedAt, text }] : [start];
}

/** The lines that a query of the log asks for. The API server has checked its values. */
function selectLines(lines: LogLine[], query: URLSearchParams, now: number): LogLine[] {
  const [sinceSeconds, sinceTime, tail] = ['sinceSeconds', 'sinceTime', 'tailLines'].map((name) =>
    query.get(name),
  );
  const since = sinceTime ? Date.parse(sinceTime) : now - 1000 * Number(sinceSeconds ?? Infinity);
  return lines
    .slice(Math.max(0, lines.length - Number(tail ?? Infinity)))
    .filter(({ time }) => Date.parse(time) >= since);
}

function formatLines(lines: LogLine[], query: URLSearchParams): string {
  const hasTimes = query.get('timestamps') === 'true';
  return lines
    .map(({ time, text }) => `${hasTimes ? `${time.replace('Z', '.000000000Z')} ` : ''}${text}\n`)
    .join('');
}
