import type { ContainerStatus } from '../../api/containers.js';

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

/** What a run has printed so far: a rule's text, or else the story of its life. */
export function linesOf(container: string, run: ContainerRun, script: string | undefined): LogLine[] {
  const { startedAt: time = '', finishedAt, exitCode, reason } = run;
  if (script !== undefined)
    return (script.match(/.*\n|.+/g) ?? []).map((line) => ({ time, text: line.replace(/\n$/, '') }));
  return [
    { time, text: `Container ${container} started. Nothing runs in it: its node is fake.` },
    ...(finishedAt
      ? [
          {
            time: finishedAt,
            text: `Container ${container} exited with code ${exitCode ?? 0} (${reason ?? ''}).`,
          },
        ]
      : []),
  ];
}

/** The lines that a query of the log asks for. The API server has checked its values. */
export function selectLines(lines: LogLine[], query: URLSearchParams, now: number): LogLine[] {
  const [sinceSeconds, sinceTime, tail] = ['sinceSeconds', 'sinceTime', 'tailLines'].map((name) =>
    query.get(name),
  );
  const since = sinceTime ? Date.parse(sinceTime) : now - 1000 * Number(sinceSeconds ?? Infinity);
  return lines
    .slice(Math.max(0, lines.length - Number(tail ?? Infinity)))
    .filter(({ time }) => Date.parse(time) >= since);
}

export function formatLines(lines: LogLine[], query: URLSearchParams): string {
  const hasTimes = query.get('timestamps') === 'true';
  return lines
    .map(({ time, text }) => `${hasTimes ? `${time.replace('Z', '.000000000Z')} ` : ''}${text}\n`)
    .join('');
}
