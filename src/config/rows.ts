import { CsvError, parse } from 'csv-parse/sync';
import { InputError } from '../errors.js';
import { LIMITS } from '../limits.js';
import { groupBy } from '../maps.js';
import { plural, quote } from '../wording.js';
import { readText } from '../yaml/read.js';
import { typedValue } from '../yaml/scalars.js';
import type { Scalar } from '../yaml/schema.js';

/** A CSV file, whose first line names the columns. */
export interface Rows {
  file: string;
  columns: string[];
  /** `line` is where a row ends in the file. */
  records: { cells: string[]; line: number }[];
}

export async function readRows(file: string): Promise<Rows> {
  const [header, ...records] = parseRecords(await readText(file, LIMITS.dataFileBytes), file);
  if (!header || records.length === 0)
    throw new InputError(`${file}: expected a line that names the columns, and rows under it`);
  const columns = header.cells;
  // A spreadsheet may save columns that have no name and no use.
  const twice = [...groupBy(columns, String)].find(([name, all]) => name !== '' && all.length > 1);
  if (twice) throw new InputError(`${file}:${header.line}  two columns are named ${quote(twice[0])}`);
  const ragged = records.find(({ cells }) => cells.length !== columns.length);
  if (ragged) {
    throw new InputError(
      `${file}:${ragged.line}  this row has ${plural(ragged.cells.length, 'cell')}, but line ${header.line} names ${plural(columns.length, 'column')}`,
    );
  }
  return { file, columns, records };
}

/** A row's cells by their columns. After the last row comes the first again. */
export function rowAt({ columns, records }: Rows, index: number): Record<string, Scalar> {
  const cells = records[index % records.length]?.cells ?? [];
  return Object.fromEntries(columns.map((name, n) => [name, typedValue(cells[n] ?? '')]));
}

export function placeOfRow({ file, records }: Rows, index: number): string {
  return `${file}:${records[index % records.length]?.line ?? 1}`;
}

function parseRecords(text: string, file: string): Rows['records'] {
  const records: Rows['records'] = [];
  try {
    parse(text, {
      // Spreadsheets write a semicolon wherever the comma is a decimal sign.
      delimiter: /[,;\t]/.exec(text)?.[0] ?? ',',
      trim: true,
      relax_column_count: true,
      skip_records_with_empty_values: true,
      on_record: (cells, { lines }) => void records.push({ cells, line: lines }),
    });
  } catch (error) {
    throw error instanceof CsvError ? new InputError(`${file}: ${error.message}`, { cause: error }) : error;
  }
  return records;
}
