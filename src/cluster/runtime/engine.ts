import { execa } from 'execa';
import type { EngineName } from '../../config/kwok/schema.js';
import { ClusterError, INTERRUPTED } from '../../errors.js';

/** The deadline of an engine command, since a daemon that is starting may never answer. A pull has no deadline. */
const TIMEOUT_MS = 120_000;

/** The command line of Docker, Podman or nerdctl, as far as the three agree. */
export class Engine {
  readonly name: EngineName;
  #info: Promise<string[]> | undefined;

  constructor(name: EngineName) {
    this.name = name;
  }

  /** Returns the lines that it printed. A failure carries the engine's own message. */
  async run(args: string[], signal?: AbortSignal): Promise<string[]> {
    const { failed, code, stdout, stderr, timedOut } = await execa(this.name, args, {
      reject: false,
      stdin: 'ignore',
      cancelSignal: signal,
      timeout: args[0] === 'pull' ? undefined : TIMEOUT_MS,
    });
    if (!failed) return stdout.split('\n').filter(Boolean);
    if (signal?.aborted) throw new ClusterError(INTERRUPTED);
    if (code === 'ENOENT') throw new ClusterError(`the runtime is ${this.name}, which is not on PATH`);
    const command = [this.name, ...args.filter((arg) => !arg.startsWith('-'))].join(' ');
    const cause = timedOut ? `no answer in ${TIMEOUT_MS / 1000} s` : (code ?? stderr.trim());
    throw new ClusterError(`${command} failed: ${cause}`);
  }

  hasImage(image: string): Promise<boolean> {
    return this.run(['image', 'inspect', '--format={{.Id}}', image]).then(
      () => true,
      () => false,
    );
  }

  /** Who a container must run as, to read the user's private files and to write ones that the user can delete. */
  async ownUser(): Promise<string> {
    const info = (await (this.#info ??= this.run(['info', '--format={{json .}}']))).join();
    // With a rootless engine, and in the virtual machine of another system, the user's files belong to the container's root.
    const isMapped = process.platform !== 'linux' || /name=rootless|"rootless":\s*true/.test(info);
    return isMapped ? '0:0' : `${process.getuid?.() ?? 0}:${process.getgid?.() ?? 0}`;
  }
}
