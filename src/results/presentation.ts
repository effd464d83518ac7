import Layout from 'cli-table3';
import { filterEntries } from '../maps.js';
import type { Comparison } from './recording/compare.js';

/** What a kind of result makes of its results, to show them. */
export interface Presentation {
  /** The answer, in a few sentences. */
  verdict: string;
  text: string;
  page: Page;
  figures: Comparison[];
}

interface Page {
  sections: Partial<Section>[];
  charts: Chart[];
  /** Sections that come after the charts. */
  details?: Section[];
}

export interface Verdict {
  text: string;
  evidence: string[];
}

export interface Section {
  heading: string;
  /** How it was measured. */
  setup?: string;
  verdict?: Verdict;
  /** Why it ended early, if it did. */
  stopped?: string;
  table: Table;
}

export interface Chart {
  title: string;
  x: string;
  y: string;
  /** Lines with the same label are repeats, and share a colour. */
  series: { label: string; points: [number, number][] }[];
  /** Each value holds until the next. */
  isStepped?: boolean;
  /** How far the axes reach at least. */
  until?: number;
  top?: number;
  /** The x axis is a count on a linear scale. Otherwise it is seconds, or the settings of a sweep. */
  isLinear?: boolean;
  /** A value to draw a line at. */
  limit?: { at: number; label: string };
  /** Moments to mark. */
  marks?: { at: number; label: string }[];
}

export function formatVerdict({ text, evidence }: Verdict): string {
  return [text, ...evidence].join('\n  ');
}

export interface Table {
  head: string[];
  rows: (string | number)[][];
}

/** A table from rows that each name their columns. A column that the first row leaves undefined is left out. */
export function tableOf(rows: Record<string, string | number | undefined>[]): Table {
  const head = Object.keys(filterEntries(rows[0] ?? {}, (_, cell) => cell !== undefined));
  return { head, rows: rows.map((row) => head.map((column) => String(row[column]))) };
}

const BORDERS = [
  ...['top', 'bottom'].flatMap((edge) => [edge, `${edge}-mid`, `${edge}-left`, `${edge}-right`]),
  ...['left', 'mid', 'right'].flatMap((edge) => [edge, `${edge}-mid`]),
];

/** Columns without lines, as kubectl prints them. */
export function formatTable({ head, rows }: Table): string {
  const table = new Layout({
    head,
    chars: { ...Object.fromEntries(BORDERS.map((name) => [name, ''])), middle: '  ' },
    style: { head: [], border: [], 'padding-left': 0, 'padding-right': 0 },
  });
  table.push(...rows);
  return table.toString().replace(/ +$/gm, '');
}
