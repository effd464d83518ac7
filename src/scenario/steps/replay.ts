import { isCore } from '../../api/object.js';
import { placeOfRow, readRows, type Rows } from '../../config/fleet/rows.js';
import type { StepFields } from '../../config/scenario-schema.js';
import { at, InputError } from '../../errors.js';
import { kindOfCopies } from '../../fleet/copies.js';
import { createRenderer } from '../../fleet/group.js';
import { didYouMean, formatCount, plural, quote } from '../../message.js';
import { MAX_DURATION_MS } from '../../yaml/scalars.js';
import { buildAlone } from '../planned-state.js';
import { type PlanContext, singleWriterFor, type Step } from '../step.js';
import { type RowTime, timeReaderFor } from './row-times.js';

type Replay = NonNullable<StepFields['replay']>;

export interface TimedWrite {
  action: 'apply' | 'delete';
  index: number;
  dueMs: number;
}

export async function replayStep(
  replay: Replay,
  { fleet, planned, values, valueReaders, pathOf, warn }: PlanContext,
): Promise<Step> {
  const table = await readRows(pathOf(replay.rows));
  const schedule = scheduleOf(table, replay);
  const taken = new Set(planned.made.get(fleet.name)?.map(({ name }) => name));
  let name = 'replay';
  for (let n = 2; taken.has(name); n++) name = `replay${n}`;
  const { namespace } = replay;
  const spec = {
    name,
    count: table.records.length,
    places: {},
    template: pathOf(replay.template),
    table,
    namespace,
    values,
  };
  valueReaders.push(spec);
  const renderer = await createRenderer(spec, fleet, undefined, warn);
  const [first, second] = renderer.draftsAt(0, { namespace: renderer.namespaceAt(0) });
  const group = await buildAlone(
    fleet,
    first && !second && isCore(first(), 'Pod') ? 'pods' : 'objects',
    spec,
    warn,
  );

  const share = mostAtOnceIn(schedule) / group.count;
  planned.note(
    fleet.name,
    group.kinds.map((kind) => ({ ...kind, mostAtOnce: Math.round(share * kind.count) })),
  );
  return {
    what: `replay ${plural(group.count, kindOfCopies(group))}`,
    async perform(context) {
      const write = await singleWriterFor(context, [{ fleet: fleet.name, group, index: 0 }]);
      return { timekeeping: await write(schedule.map((write) => ({ ...write, group }))) };
    },
  };
}

/** The writes in the order of their times, which count from the earliest row. */
export function scheduleOf(
  table: Rows,
  { at: atColumn, until, speed = 1 }: Pick<Replay, 'at' | 'until' | 'speed'>,
): TimedWrite[] {
  const [startCells, endCells] = [cellsOf(table, atColumn), cellsOf(table, until)];
  const readTime = timeReaderFor([...startCells, ...endCells]);
  let first: RowTime['form'] | undefined;
  const secondsOf = (cell: string, index: number): number | undefined =>
    at(placeOfRow(table, index), () => {
      if (cell === '') return undefined;
      const { form, seconds } = readTime(cell);
      if (form !== (first ??= form))
        throw new InputError(
          `${quote(cell)} is ${form}, but the first time is ${first}. Write all times in the same form`,
        );
      return seconds;
    });
  const [starts, ends] = [startCells.map(secondsOf), endCells.map(secondsOf)];

  // With no starts, an end in seconds counts from the start of the replay.
  const known = atColumn === undefined && first === 'seconds' ? [0] : [...starts, ...ends];
  const zero = known.reduce<number>((least, time = Infinity) => Math.min(least, time), Infinity);
  const writes = starts.flatMap((given, index) => {
    const [start = zero, end] = [given, ends[index]];
    if (end !== undefined && end < start)
      throw new InputError(
        `${placeOfRow(table, index)}  this row ends at ${endCells[index] ?? ''}, before it starts at ${startCells[index] ?? ''}`,
      );
    const on = (action: TimedWrite['action'], second: number): TimedWrite => ({
      action,
      index,
      dueMs: second === zero ? 0 : (1000 * (second - zero)) / speed,
    });
    return end === undefined ? [on('apply', start)] : [on('apply', start), on('delete', end)];
  });
  const lastMs = writes.sort((a, b) => a.dueMs - b.dueMs).at(-1)?.dueMs ?? 0;
  if (lastMs > MAX_DURATION_MS)
    throw new InputError(
      `this would take ${formatCount(lastMs / 86_400_000)} days, and the limit is 24. Raise speed`,
    );
  return writes;
}

export function mostAtOnceIn(schedule: TimedWrite[]): number {
  let present = 0;
  return schedule.reduce((most, { action }) => Math.max(most, (present += action === 'apply' ? 1 : -1)), 0);
}

/** The cells of a column, in any letter case. They are all empty if `name` is undefined. */
function cellsOf(table: Rows, name: string | undefined): string[] {
  const exact = table.columns.findIndex((column) => column === name);
  const column =
    exact >= 0 ? exact : table.columns.findIndex((each) => each.toLowerCase() === name?.toLowerCase());
  if (name !== undefined && column < 0)
    throw new InputError(
      `${table.file} has no column ${quote(name)}.${didYouMean(name, table.columns) || ` It has ${table.columns.join(', ')}`}`,
    );
  return table.records.map(({ cells }) => cells[column] ?? '');
}
