import { readFile } from 'node:fs/promises';
import Handlebars from 'handlebars';
import { packageFile } from '../package-files.js';
import type { Table } from './table.js';

/** A result of any sort, ready to be shown. */
export interface Page {
  title: string;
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
  /** Moments to mark. */
  marks?: { at: number; label: string }[];
}

/** One page that needs no other file and no network. */
export async function renderPage({ charts, ...page }: Page): Promise<string> {
  const files = [
    packageFile('templates', 'report.html.hbs'),
    packageFile('templates', 'report.js'),
    packageFile('dist', 'uPlot.iife.min.js'),
    packageFile('dist', 'uPlot.min.css'),
  ];
  const [source = '', script, library, libraryStyle] = await Promise.all(
    files.map((file) => readFile(file, 'utf8')),
  );
  return Handlebars.compile(source)({
    ...{ ...page, script, library, libraryStyle },
    // A file's name must not be able to end the script element.
    charts: JSON.stringify(charts).replaceAll('<', '\\u003c'),
  });
}
