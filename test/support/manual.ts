import { readdirSync, readFileSync } from 'node:fs';
import { inProject } from './files.js';

export const PAGES = [
  'README.md',
  'CHANGELOG.md',
  ...readdirSync(inProject('docs'), { recursive: true })
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

export const readPage = (page) => readFileSync(inProject(page), 'utf8');

/** The fenced blocks of a page. One has a `file` if the text before it says to save it. */
export function blocksOf(page) {
  const pattern = /(?:[Ss]ave (?:this|it) as\s`(\S+)`:\s+(?:<!--.*?-->\n)?)?^```(\w*)\n(.*?)^```$/gms;
  return [...readPage(page).matchAll(pattern)].map(([, file, language, text]) => ({ file, language, text }));
}

/** The commands of a `console` block, each with the lines that are shown after it. */
export function exchangesIn(text) {
  return text
    .split(/^\$ /m)
    .slice(1)
    .map((exchange) => exchange.trimEnd().split('\n'))
    .map(([command, ...shown]) => ({ command, shown }));
}
