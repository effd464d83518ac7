import { execa } from 'execa';
import which from 'which';
import type { EngineName, KwokctlOptions } from '../../../config/kwok/schema.js';
import { ClusterError, InputError, INTERRUPTED } from '../../../errors.js';
import { recordChild } from '../../../temporary.js';
import { type FetchOptions, findBinary } from '../../binaries/binaries.js';
import { kubeconfigOf } from '../../paths.js';
import type { ClusterState, KindState } from '../../state.js';
import { Engine } from '../engine.js';

/** The order in which kind itself looks for an engine. */
const PROVIDERS = ['docker', 'nerdctl', 'podman'] as const;

/** The engine that holds a new cluster's node: the runtime's, else the one that kind would take. */
export async function chooseEngine({ runtime = 'kind' }: KwokctlOptions): Promise<EngineName> {
  const named = /^kind-(.*)/.exec(runtime)?.[1] ?? (process.env.KIND_EXPERIMENTAL_PROVIDER || undefined);
  const candidates = PROVIDERS.filter((provider) => (named ?? provider) === provider);
  const engine = candidates.find((name) => which.sync(name, { nothrow: true }));
  // The package podman-docker installs a `docker` that kind cannot drive as Docker.
  if (engine === 'docker' && !named && /^podman/i.test((await new Engine(engine).run(['-v'])).join()))
    return 'podman';
  if (engine) return engine;
  throw new InputError(
    candidates.length === 1
      ? `kind is to use ${String(named)}, which is not on PATH`
      : `the runtime kind needs one of ${PROVIDERS.join(', ')}${named ? `, but KIND_EXPERIMENTAL_PROVIDER is ${named}` : ' on PATH'}`,
  );
}

/** The path of the user's own kind, unless their config names another or a release to fetch. */
export async function findKind(kwokctl: KwokctlOptions, options: FetchOptions = {}): Promise<string> {
  if (kwokctl.kindBinary ?? kwokctl.kindBinaryPrefix ?? kwokctl.kindVersion)
    return (await findBinary('kind', kwokctl, options)).path;
  const path = which.sync('kind', { nothrow: true });
  if (path) return path;
  throw new InputError(
    'the runtime is kind, which is not on PATH. Install it, or give kindBinary or kindVersion in a KwokctlConfiguration',
  );
}

/** Runs `kind create cluster` or `kind delete cluster`. A failure carries kind's own words. */
export async function runKind(
  state: ClusterState,
  { name, engine }: KindState,
  { verb, config }: { verb: 'create' | 'delete'; config?: object },
  options: FetchOptions = {},
): Promise<void> {
  // Without --kubeconfig, kind would write to the user's own.
  const flags = [`--name=${name}`, `--kubeconfig=${kubeconfigOf(state)}`, ...(config ? ['--config=-'] : [])];
  const child = execa(await findKind(state.settings.kwokctl, options), [verb, 'cluster', ...flags], {
    env: { KIND_EXPERIMENTAL_PROVIDER: engine },
    input: JSON.stringify(config ?? {}),
    reject: false,
    cancelSignal: options.signal,
    detached: true,
  });
  recordChild(child);
  for await (const line of child.iterable({ from: 'stderr' })) {
    const [, step] = /^ • (.*?) *\.\.\.$/.exec(line) ?? [];
    if (step) options.onProgress?.(`kind: ${step}`);
  }
  const { failed, stderr, shortMessage } = await child;
  if (options.signal?.aborted) throw new ClusterError(INTERRUPTED);
  if (!failed) return;
  const words = /^ERROR: [^]*/m.exec(stderr)?.[0] ?? (stderr.trim() || String(shortMessage));
  // kind quotes the engine's command line, which holds the user's proxy with its password.
  throw new ClusterError(
    `kind could not ${verb} the cluster:\n${words.replace(/(_proxy=(?:\w+:\/\/)?)\S*@/gi, '$1')}`,
  );
}
