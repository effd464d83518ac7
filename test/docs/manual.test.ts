import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { COMMANDS, commandName } from '../../src/cli/registry.js';
import { PLAY_SIDE_EFFECTS } from '../../src/config/side-effects.js';
import { functionsFor } from '../../src/stages/compile/template.js';
import { BUILTINS } from '../../src/stages/go-template/builtins.js';
import { SPRIG } from '../../src/stages/go-template/sprig/sprig.js';
import { FUNCTIONS } from '../../src/template/functions.js';
import { inProject } from '../support/files.js';
import { PAGES, readPage as read } from '../support/manual.js';

const anchorsOf = (page) =>
  [...read(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test('links in the manual lead to a file, and to a heading in it', () => {
  for (const page of PAGES)
    for (const [link, path, anchor] of read(page).matchAll(/\]\((?!http)([^)#]*)(?:#([^)]+))?\)/g)) {
      const target = path ? join(dirname(page), path) : page;
      expect(existsSync(inProject(target)), `${page}: ${link}`).toBe(true);
      if (anchor) expect(anchorsOf(target), `${page}: ${link}`).toContain(anchor);
    }
});

test('the page on safety says what each command may change', () => {
  const rows = [...read('docs/safety.md').matchAll(/^\| (`.*?) \|/gm)].map(([, commands]) => commands).join();
  for (const command of COMMANDS) expect(rows).toContain(`\`${commandName(command)}\``);
});

test('the manual lists every helper', () => {
  for (const name of FUNCTIONS.keys()) expect(read('docs/templates.md')).toMatch(new RegExp(`\`${name}\\b`));
});

test("the manual lists every function of a Stage's templates", () => {
  const all = { ...BUILTINS, ...SPRIG, ...functionsFor('v1', 'Pod'), ...functionsFor('v1', 'Node') };
  for (const name of Object.keys(all)) expect(read('docs/stages.md')).toContain(`\`${name}\``);
});

test('the page on safety explains each value of --allow', () => {
  for (const effect of PLAY_SIDE_EFFECTS) expect(read('docs/safety.md')).toContain(`| \`${effect}\``);
});
