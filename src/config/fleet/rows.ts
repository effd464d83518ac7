import { CsvError, parse } from 'csv-parse/sync';
import { InputError } from '../../errors.js';
import { LIMITS } from '../../limits.js';
import { groupBy } from '../../maps.js';
import { quote, plural } from '../../message.js';
import { readText } from '../../yaml/read.js';
import { typedValue } from '../../yaml/scalars.js';
import type { Scalar } from '../../yaml/schema.js';
/** A CSV file, with one line that names the columns. */
export interface Rows {
  file: string;
  columns: string[];
  /** `line` is where a row ends in the file. */
  records: Row[];
}

interface Row {
  cells: string[];
  line: number;
}

const SEPARATORS = [',', ';', '\t'];
/** The separator is chosen by this many rows. */
const SAMPLE_ROWS = 50;
const TOTAL =
  /^((grand |sub)?total(s|e)?|totaal|sum|somme|(zwischen|gesamt)?summe|gesamt(ergebnis)?)($|[ :])/i;

/** Reads CSV as a spreadsheet saves it: with any separator, and perhaps a title above the header and a last row of totals. */
export async function readRows(file: string): Promise<Rows> {
  const saved = await readText(file, LIMITS.dataFileBytes);
  // Excel names its separator on the first line. The line break stays, so that rows keep their numbers.
  const [hint = '', named] = /^"?sep=(.)"?[,;\t]*$/im.exec(saved.slice(0, saved.indexOf('\n'))) ?? [];
  const text = saved.slice(hint.length);
  const [header, ...records] = withoutTitles(parseRecords(text, named ?? separatorOf(text), file));
  if (!header || records.length === 0)
    throw new InputError(`${file}: expected a line that names the columns, and rows under it`);

  const columns = header.cells;
  // A spreadsheet may save columns that have no name and no use.
  const twice = [...groupBy(columns, String)].find(([name, all]) => name !== '' && all.length > 1);
  if (twice) throw new InputError(`${file}:${header.line}  two columns are named ${quote(twice[0])}`);
  const ragged = records.find(({ cells }) => cells.length !== columns.length);
  if (ragged)
    throw new InputError(
      `${file}:${ragged.line}  this row has ${plural(ragged.cells.length, 'cell')}, but line ${header.line} names ${plural(columns.length, 'column')}`,
    );
  return { file, columns, records: withoutTotals(records, file) };
}

/** A row's cells by their columns, which also answer to their names in lower case. After the last row comes the first again. */
export function rowAt({ columns, records }: Rows, index: number): Record<string, Scalar> {
  const cells = records[index % records.length]?.cells ?? [];
  const row = Object.fromEntries(columns.map((name, n) => [name, typedValue(cells[n] ?? '')]));
  for (const name of columns)
    if (!Object.hasOwn(row, name.toLowerCase()))
      Object.defineProperty(row, name.toLowerCase(), { value: row[name] });
  return row;
}

export function placeOfRow({ file, records }: Rows, index: number): string {
  return `${file}:${records[index % records.length]?.line ?? 1}`;
}

/** The separator that gives the most rows an equal number of cells. A comma may also be a decimal sign, or stand in a title. */
function separatorOf(text: string): string {
  const scoreOf = (delimiter: string): number => {
    const options = {
      delimiter,
      to: SAMPLE_ROWS,
      relax_quotes: true,
      relax_column_count: true,
      skip_records_with_error: true,
    };
    const widths = parse(text, options).flatMap(({ length }) => (length > 1 ? length : []));
    return Math.max(0, ...[...groupBy(widths, String).values()].map(({ length }) => length));
  };
  const firstUse = (separator: string): number =>
    text.includes(separator) ? text.indexOf(separator) : text.length;
  const [best] = SEPARATORS.map((separator) => ({ separator, score: scoreOf(separator) })).sort(
    (a, b) => b.score - a.score || firstUse(a.separator) - firstUse(b.separator),
  );
  return best?.separator ?? ',';
}

/** The rows without titles. A title fills one cell, and stands above a row of several names. */
function withoutTitles(rows: Row[]): Row[] {
  const start = rows.findIndex(({ cells }) => cells.filter(Boolean).length > 1);
  // A column may be named after a year.
  const isHeader = rows[start]?.cells.every((cell) => numberIn(cell) === undefined || /^20\d\d$/.test(cell));
  return isHeader && start < rows.length - 1 ? rows.slice(start) : rows;
}

/** Drops a last row that looks like one of totals and has the sum of a column. Any other row that looks so is refused. */
function withoutTotals(rows: Row[], file: string): Row[] {
  const [above, last] = [rows.slice(0, -1), rows.at(-1)];
  if (!last || above.length === 0) return rows;
  const isCalledTotal = ({ cells }: Row): boolean => TOTAL.test(cells.find(Boolean) ?? '');
  const isName = (cell = ''): boolean => /^\D/.test(cell);
  const isNameless =
    !last.cells.some(isName) && last.cells[0] === '' && above.every(({ cells }) => isName(cells[0]));
  const isSum = (cell: string, column: number): boolean => {
    const total = above.reduce((sum, { cells }) => sum + (numberIn(cells[column] ?? '') ?? 0), 0);
    return total > 0 && Math.abs((numberIn(cell) ?? 0) - total) < 1e-6 * total;
  };

  const suspect = above.find(isCalledTotal) ?? (isCalledTotal(last) || isNameless ? last : undefined);
  if (!suspect) return rows;
  if (suspect === last && last.cells.some(isSum)) return above;
  throw new InputError(
    `${file}:${suspect.line}  this row looks like one of totals. Delete it, or if it is a real row give it another name`,
  );
}

function numberIn(cell: string): number | undefined {
  return /^-?\d+([.,]\d+)?$/.test(cell) ? Number(cell.replace(',', '.')) : undefined;
}

function parseRecords(text: string, delimiter: string, file: string): Row[] {
  const records: Row[] = [];
  try {
    parse(text, {
      delimiter,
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
