import { InputError } from '../errors.js';
import { didYouMean, quote } from '../message.js';
import { commandName, COMMANDS } from './registry.js';

const JOBS: { title: string; commands: string[]; example: string }[] = [
  {
    title: 'Make a fleet, which is a named set of fake nodes and pods',
    commands: ['create', 'apply', 'render', 'status', 'delete'],
    example: 'create --local --count 5000 --wait',
  },
  {
    title: 'Keep nodes alive, or break them',
    commands: ['run', 'fail', 'recover'],
    example: 'fail --local --percent 10 --wait',
  },
  {
    title: 'Measure',
    commands: ['profile', 'record', 'play', 'bench', 'report'],
    example: 'play --local -f scenario.yaml --html report.html',
  },
  {
    title: 'Size a real cluster',
    commands: ['clone', 'fit'],
    example: 'fit -f prod/fleet.yaml --survive zone',
  },
  {
    title: 'Set up',
    commands: ['cluster', 'config', 'deploy', 'completion'],
    example: 'config init fleet.yaml',
  },
];

/** The help of the program itself. */
export function describeCommands(program: string): string {
  const purposes = new Map(COMMANDS.map((entry) => [commandName(entry), entry.describe]));
  const sections = JOBS.map(({ title, commands, example }) =>
    [
      `${title}:`,
      ...commands.map((name) => `  ${name.padEnd(12)}${purposes.get(name) ?? ''}`),
      `  Example:    ${program} ${example}`,
    ].join('\n'),
  );
  return [
    `${program} <command>`,
    'Fills a Kubernetes cluster with thousands of fake nodes and pods, and measures what happens.',
    ...sections,
    `"${program} COMMAND --help" shows a command's options and examples. --version prints the version.\n` +
      'You can also set each option in an environment variable: FAKE_NODES_COUNT stands for --count.',
  ].join('\n\n');
}

/** What other tools call our commands. */
const SYNONYMS = {
  'cluster up': ['up', 'start'],
  'cluster down': ['down'],
  'cluster stop': ['stop'],
  'cluster logs': ['logs'],
  'cluster kubeconfig': ['kubeconfig'],
  'cluster save': ['snapshot'],
  status: ['get', 'list', 'ls', 'describe', 'top'],
  apply: ['scale', 'update'],
  delete: ['rm', 'remove', 'destroy'],
  render: ['template', 'generate'],
  'config init': ['init'],
  'config validate': ['validate'],
  'config presets': ['presets'],
};

/** Refuses a first word that is no command. Its flags would be unknown too, which is not the mistake. */
export function requireKnownCommand([word = '']: string[], program: string): void {
  const names = COMMANDS.map(commandName);
  if (word.startsWith('-') || names.includes(word)) return;
  const [meant] = Object.entries(SYNONYMS).find(([, words]) => words.includes(word)) ?? [];
  const hint = meant ? ` Did you mean "${meant}"?` : didYouMean(word, names);
  throw new InputError(`unknown command ${quote(word)}.${hint} See "${program} --help".`);
}
