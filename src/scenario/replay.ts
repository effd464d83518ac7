import { placeOfRow, readRows, type Rows } from '../config/rows.js';
import type { StepFields } from '../config/scenario-schema.js';
import { InputError } from '../errors.js';
import { createRenderer } from '../fleet/group.js';
import { didYouMean, formatCount, plural, quote } from '../wording.js';
import { MAX_DURATION_MS } from '../yaml/scalars.js';
import { buildAlone } from './roster.js';
import { lagOf, moverFor, type Planning, type Step } from './step.js';

type Replay = NonNullable<StepFields['replay']>;

export interface Appointment {
  action: 'apply' | 'delete';
  index: number;
  dueMs: number;
}

export async function replayStep(
  replay: Replay,
  { fleet, roster, values, valueReaders, pathOf, warn }: Planning,
): Promise<Step> {
  const table = await readRows(pathOf(replay.rows));
  const timetable = timetableOf(table, replay);
  const taken = new Set(roster.made.get(fleet.name)?.map(({ name }) => name));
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
    confinesPods: true,
  };
  valueReaders.push(spec);
  const renderer = await createRenderer(spec, fleet, undefined, warn);
  const { apiVersion, kind } = renderer.draftAt(0, { namespace: renderer.namespaceAt(0) });
  const group = await buildAlone(
    fleet,
    apiVersion === 'v1' && kind === 'Pod' ? 'pods' : 'objects',
    spec,
    warn,
  );

  roster.note(fleet.name, [group]);
  return {
    what: `replay ${plural(group.count, kind)}`,
    async perform(scene) {
      const move = await moverFor(scene, [{ fleet: fleet.name, group, index: 0 }]);
      return lagOf(await move(timetable.map((appointment) => ({ ...appointment, group }))));
    },
  };
}

/** The writes in the order of their times, which count from the earliest row. */
export function timetableOf(
  table: Rows,
  { at: atColumn, until, speed = 1 }: Pick<Replay, 'at' | 'until' | 'speed'>,
): Appointment[] {
  const [starts, ends] = [secondsIn(table, atColumn), secondsIn(table, until)];
  const zero = starts.reduce<number>((least, start = 0) => Math.min(least, start), Infinity);
  const appointments = starts.flatMap((given, index) => {
    const [start = 0, end] = [given, ends[index]];
    const refuse = (problem: string): InputError => new InputError(`${placeOfRow(table, index)}  ${problem}`);
    if (given === undefined && atColumn !== undefined) throw refuse(`${quote(atColumn)} is empty`);
    if (end !== undefined && end < start)
      throw refuse(`this row ends at ${end}, before it starts at ${start}`);
    const on = (action: Appointment['action'], second: number): Appointment => ({
      action,
      index,
      dueMs: (1000 * (second - zero)) / speed,
    });
    return end === undefined ? [on('apply', start)] : [on('apply', start), on('delete', end)];
  });
  const lastMs = appointments.sort((a, b) => a.dueMs - b.dueMs).at(-1)?.dueMs ?? 0;
  if (lastMs > MAX_DURATION_MS)
    throw new InputError(
      `this would take ${formatCount(lastMs / 86_400_000)} days, and the limit is 24. Raise speed`,
    );
  return appointments;
}

/** Nothing for an empty cell, or where no column is named. */
function secondsIn(table: Rows, name: string | undefined): (number | undefined)[] {
  const column = name === undefined ? -1 : table.columns.indexOf(name);
  if (name !== undefined && column < 0)
    throw new InputError(
      `${table.file} has no column ${quote(name)}.${didYouMean(name, table.columns) || ` It has ${table.columns.join(', ')}`}`,
    );
  return table.records.map(({ cells }, index) => {
    const cell = cells[column] ?? '';
    if (/^(\d+(\.\d+)?(e[-+]?\d{1,2})?)?$/i.test(cell)) return cell === '' ? undefined : Number(cell);
    throw new InputError(
      `${placeOfRow(table, index)}  expected seconds such as 90 or 0.5 in ${quote(name ?? '')}, but got ${quote(cell)}`,
    );
  });
}
