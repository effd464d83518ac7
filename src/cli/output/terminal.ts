import { createInterface } from 'node:readline/promises';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setImmediate } from 'node:timers/promises';
import { styleText } from 'node:util';
import { codeOf, FakeNodesError, messageOf } from '../../errors.js';
import { formatMessage, type Message, type Warn } from '../../message.js';
import { EXIT } from '../command.js';

/** What a command needs of its process. */
export interface ProcessHost {
  stdin: NodeJS.ReadStream;
  stdout: NodeJS.WriteStream;
  stderr: NodeJS.WriteStream;
  on: (signal: NodeJS.Signals, listener: () => void) => unknown;
  exit: (code: number) => void;
}

/** Results go to standard output; progress and messages go to standard error. */
export class Terminal {
  readonly host: ProcessHost;
  /** What to say if a second interrupt ends the process before the command can give its account. */
  exitMessage: string | undefined;
  /** Whether `-o json` was given. */
  wantsJson = false;
  readonly #interrupter = new AbortController();
  readonly #reader = new AbortController();
  #catchesSignals = false;
  /** Whether standard output has had a result. */
  hasPrinted = false;
  #printFailure: Error | undefined;

  constructor(host: ProcessHost) {
    this.host = host;
    // A reader that has seen enough, such as head, is no error. Nor may any failure to print end our work halfway.
    host.stderr.on('error', () => undefined);
    host.stdout.on('error', (error: Error) => {
      if (codeOf(error) !== 'EPIPE') this.#printFailure ??= error;
      this.#reader.abort();
    });
  }

  /** Fires on Ctrl-C, SIGTERM or the closing of the terminal. Until a command asks for it, those end the process at once. */
  get signal(): AbortSignal {
    if (!this.#catchesSignals)
      for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
        this.host.on(name, () => this.#interrupt(name));
    this.#catchesSignals = true;
    return this.#interrupter.signal;
  }

  /** Fires when nothing more can be printed, for a command that would otherwise print for ever. */
  get readerGone(): AbortSignal {
    return this.#reader.signal;
  }

  /** The options by which work is interrupted, and warns the user. */
  get hooks(): { signal: AbortSignal; onWarning: Warn } {
    return { signal: this.signal, onWarning: this.warn };
  }

  get wasInterrupted(): boolean {
    return this.#interrupter.signal.aborted;
  }

  print(text: string): void {
    this.hasPrinted = true;
    this.host.stdout.write(`${text}\n`);
  }

  printJson(value: unknown): void {
    this.print(JSON.stringify(value, undefined, 2));
  }

  /** Prints a result in the form that was asked for. */
  printResult(data: unknown, text: string): void {
    if (this.wantsJson) this.printJson(data);
    else this.print(text);
  }

  /** Writes as fast as the reader takes it, and stops quietly when the reader goes away. */
  async stream(chunks: Iterable<string> | AsyncIterable<string | Buffer>): Promise<void> {
    this.hasPrinted = true;
    try {
      await pipeline(Readable.from(chunks, { highWaterMark: 1 }), this.host.stdout, { end: false });
    } catch (error) {
      if (codeOf(error) !== 'EPIPE' && error !== this.#printFailure) throw error;
    }
  }

  /** Waits until all is printed, and gives the error if some of it could not be. */
  async flush(): Promise<Error | undefined> {
    // A stream tells of a failed write only in a later turn.
    await setImmediate();
    return this.#printFailure;
  }

  readonly say = (message: string): void => {
    const { stderr } = this.host;
    // On a terminal, a progress bar may hold the line.
    stderr.write(`${stderr.isTTY ? '\r\x1b[K' : ''}${message}\n`);
  };

  readonly warn: Warn = (warning) =>
    this.say(`${this.#paint('yellow', 'warning:')} ${printable(inFlags(warning))}`);

  error(problem: Message): void {
    this.say(`${this.#paint('red', 'error:')} ${printable(inFlags(problem))}`);
  }

  /** Asks a yes-or-no question. Without a terminal, the answer is no. */
  async confirm(question: string): Promise<boolean> {
    const { stdin: input, stderr: output } = this.host;
    if (!input.isTTY || !output.isTTY) return false;
    const prompt = createInterface({ input, output, terminal: false });
    const answer = await prompt.question(`${question} [y/N] `, { signal: this.signal }).catch(() => '');
    prompt.close();
    return /^y(es)?$/i.test(answer.trim());
  }

  #paint(color: 'red' | 'yellow', text: string): string {
    const { stderr } = this.host;
    return stderr.isTTY && stderr.hasColors() ? styleText(color, text, { validateStream: false }) : text;
  }

  #interrupt(signal: string): void {
    // A terminal that closes may send SIGHUP twice, which is not a request to exit at once.
    if (this.wasInterrupted && signal === 'SIGHUP') return;
    if (this.wasInterrupted) {
      if (this.exitMessage) this.say(this.exitMessage);
      this.host.exit(EXIT.interrupted);
    }
    this.say(`Stopping on ${signal}. Requests in flight may finish; interrupt again to exit at once.`);
    this.#interrupter.abort();
  }
}

/** The flags whose names do not follow from those of their options. */
const FLAG_NAMES: Record<string, string> = {
  allowRealCluster: 'yes',
  asGroups: 'as-group',
  clusterName: 'cluster',
  fleet: 'name',
  kubeletConfiguration: 'kubelet-config',
  presets: 'preset',
  prices: 'price',
  values: 'set',
};

/** The text of a message, with flags for its options: `detectMs: 0` is `--detect 0s`. */
export function inFlags(parts: Message): string {
  return formatMessage(parts, ({ option: name, value }) => {
    if (name.startsWith('--')) return name;
    const flag = FLAG_NAMES[name] ?? name.replace(/Ms$/, '').replace(/[A-Z]/g, '-$&').toLowerCase();
    const text = name.endsWith('Ms') ? `${Number(value) / 1000}s` : value;
    return value === undefined ? `--${flag}` : `--${flag} ${String(text)}`;
  });
}

/** What `-o json` prints as `error`. */
export function describeError(error: unknown): { code: string; message: string } {
  return error instanceof FakeNodesError
    ? { code: error.code, message: inFlags(error.parts) }
    : { code: 'system-error', message: messageOf(error) };
}

/** A message without control characters, which the files and servers that it quotes could send to the terminal. */
export function printable(message: string): string {
  return message.replace(/(?![\n\t])\p{Cc}/gu, '?');
}

/** A word as a POSIX shell needs it. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
