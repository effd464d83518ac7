// docs/commands.md is made from the commands' own definitions. `-u` writes it anew.
import { format, resolveConfig } from 'prettier';
import { expect, test } from 'vitest';
import { usageOf } from '../../src/cli/command-help.js';
import { sectionsOf } from '../../src/cli/flags/sections.js';
import { connectionFlags } from '../../src/cli/flags/shared.js';
import { commandName, COMMANDS } from '../../src/cli/registry.js';
import { output } from '../support/cli.js';
import { inProject } from '../support/files.js';

const PAGE = inProject('docs/commands.md');
const CLUSTER = 'Choosing the cluster';
const paths = COMMANDS.flatMap((entry) => [
  [entry],
  ...(entry.children ?? []).map((child) => [entry, child]),
]);
const nameOf = (path) => path.map(commandName).join(' ');
const asText = (text) => text.replace(/[<*_]/g, '\\$&');

function listOf(flags) {
  const spell = (name) => `\`${name.length === 1 ? '-' : '--'}${name}\``;
  const items = flags.map(
    ([name, { alias, describe }]) =>
      `- ${[name, alias ?? []].flat().map(spell).join(', ')}: ${asText(describe)}.`,
  );
  return items.join('\n');
}

async function chapterOf(path) {
  const { load, describe } = path.at(-1);
  const command = await load?.();
  if (!command) return [];
  const examples = command.examples.map(([line, purpose]) => `# ${purpose}\nfake-nodes ${line}`);
  const sections = sectionsOf(command).map(({ title, flags }) =>
    title === CLUSTER && flags.some(([name]) => name === 'kubeconfig')
      ? 'It also takes the options for [choosing the cluster](#choosing-the-cluster).'
      : `**${title}**\n\n${listOf(flags)}`,
  );
  return [
    `## ${nameOf(path)}`,
    `\`fake-nodes ${usageOf(path, command)}\``,
    `${asText(describe)}.`,
    ['```sh', ...examples, '```'].join('\n'),
    ...sections,
  ];
}

test('the page of commands has every command, with the options and examples of its help', async () => {
  const chapters = await Promise.all(paths.map(chapterOf));
  const page = [
    '# Commands',
    'This page lists every command with its options. `fake-nodes COMMAND --help` prints the same, and [Exit codes](exit-codes.md) says how a command reports a failure.',
    'You can also set each option in an environment variable: `FAKE_NODES_COUNT` stands for `--count`. An option on the command line overrides its variable.',
    paths
      .flatMap((path) => (path.at(-1).load ? `[${nameOf(path)}](#${nameOf(path).replace(' ', '-')})` : []))
      .join(' · '),
    `## ${CLUSTER}`,
    "Every command that uses a cluster takes these options. Without them, it uses kubectl's current context.",
    listOf(Object.entries(connectionFlags)),
    ...chapters.flat(),
  ];
  await expect(
    await format(page.join('\n\n'), { ...(await resolveConfig(PAGE)), filepath: PAGE }),
  ).toMatchFileSnapshot(PAGE);
});

test.each(paths.map((path) => [nameOf(path), path.at(-1)]))(
  'the help of %s has each flag once, and each example on one line',
  async (name, entry) => {
    const help = await output(`${name} --help`);
    const { flags = {}, examples = entry.examples, common = [] } = (await entry.load?.()) ?? {};
    const listed = [...help.matchAll(/^ {2}(?:-\w,| {3}) --([\w-]+)/gm)].map(([, flag]) => flag);
    expect(listed.toSorted()).toEqual(
      Object.keys(flags)
        .filter((flag) => !flags[flag].hidden)
        .sort(),
    );
    expect(listed.slice(0, common.length)).toEqual(common);
    for (const [line] of examples) expect(help.split('\n')).toContain(`  fake-nodes ${line}`);
  },
);
