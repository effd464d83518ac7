// A message names an option as data, so that the CLI can call it `--allow traffic`, and the library `allow: 'traffic'`.
import { distance } from 'fastest-levenshtein';
import { inspect } from 'node:util';

/** An option that a message refers to, by its name in the library or in a config. */
export interface OptionRef {
  option: string;
  value?: string | number;
}

export type Message = string | readonly (string | OptionRef)[];

/** Gets what a person should know, but that is no failure. */
export type Warn = (message: Message) => void;

export function option(name: string, value?: OptionRef['value']): Message {
  return [{ option: name, value }];
}

/** Builds a message from a template literal that holds options or other messages. */
export function message(texts: TemplateStringsArray, ...inserts: Message[]): Message {
  return texts.flatMap((text, index) => [text, inserts[index] ?? []].flat());
}

export function joinMessages(messages: Message[], separator: string): Message {
  return messages.flatMap((each, index) => (index > 0 ? [separator, each].flat() : each));
}

/** What a program does in place of the flags that the library has no option for. */
const LIBRARY_TERMS: Record<string, string> = {
  local: 'the kubeconfig of startCluster()',
  keepAlive: 'simulate()',
  clusterName: 'name',
};

function spellForLibrary({ option: name, value }: OptionRef): string {
  const term = LIBRARY_TERMS[name] ?? name;
  if (value === undefined) return term;
  return name === 'values' ? `values.${value}` : `${term}: ${inspect(value)}`;
}

/** The text of a message. By default, it names options as the library does. */
export function formatMessage(parts: Message, spell = spellForLibrary): string {
  if (typeof parts === 'string') return parts;
  return parts.map((part) => (typeof part === 'string' ? part : spell(part))).join('');
}

/** Passes each warning on only the first time, for work that would repeat them. */
export function warningOnce(onWarning: Warn | undefined): Warn {
  const given = new Set<string>();
  return (warning) => {
    if (!given.has(formatMessage(warning))) onWarning?.(warning);
    given.add(formatMessage(warning));
  };
}

/** The close name as `didYouMean` gives it, or else ` The choices are: a, b`. It is for lists that are short. */
export function suggestAmong(typed: string, names: Iterable<string>): string {
  const choices = [...names];
  return didYouMean(typed, choices) || ` The choices are: ${listSome(choices, 20) || 'none'}`;
}

/** ` Did you mean "capacity"?`, or an empty text when no name is close. */
export function didYouMean(typed: string, names: Iterable<string>): string {
  const name = nearest(typed, names, Math.max(2, Math.floor(typed.length / 3)));
  return name === undefined ? '' : ` Did you mean "${name}"?`;
}

export function nearest(typed: string, names: Iterable<string>, maxEdits: number): string | undefined {
  return [...names]
    .filter((name) => Math.abs(name.length - typed.length) <= maxEdits)
    .map((name) => ({ name, edits: distance(typed.toLowerCase(), name.toLowerCase()) }))
    .filter(({ edits }) => edits <= maxEdits)
    .sort((a, b) => a.edits - b.edits)[0]?.name;
}

/** `5,000`. Not `toLocaleString`, whose first call loads locale data for tens of milliseconds. */
export function formatCount(count: number | bigint): string {
  return String(typeof count === 'number' ? Math.round(count) : count).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** `512 B`, `22 KiB`, `1,400 MiB`. */
export function formatBytes(bytes: number): string {
  const power = bytes < 1024 ? 0 : bytes < 1024 ** 2 ? 1 : 2;
  const amount = bytes / 1024 ** power;
  return `${amount < 10 ? Number(amount.toFixed(1)) : formatCount(amount)} ${['B', 'KiB', 'MiB'][power] ?? ''}`;
}

/** `1 Node`, `5,000 Nodes`, `2 PriorityClasses`. */
export function plural(count: number, noun: string): string {
  return count === 1 ? `1 ${noun}` : `${formatCount(count)} ${pluralOf(noun)}`;
}

export function pluralOf(noun: string): string {
  return noun.endsWith('s') ? `${noun}es` : `${noun.replace(/(?<![aeiou])y$/, 'ie')}s`;
}

/** `a, b, c and 12 more`. */
export function listSome(names: string[], most: number): string {
  const more = names.length > most ? ` and ${formatCount(names.length - most)} more` : '';
  return names.slice(0, most).join(', ') + more;
}

/** A user's text as it is shown in a message: in quotes, on one line, and short. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 77)}...` : text);
}
