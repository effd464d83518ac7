import { readFileSync } from 'node:fs';
import { codeOf, InputError } from '../../errors.js';
import type { TargetOptions, Target, UserEntry } from './kubeconfig.js';

export interface Credential {
  authorization?: string;
  cert?: string;
  key?: string;
  /** When to fetch it anew, in milliseconds since the epoch. */
  expires: number;
}

/** How often a token file is read again, as in kubectl. */
const REREAD_MS = 60_000;

/** The user's current credential. However many requests wait for a new one, it is fetched once. */
export class Credentials {
  readonly ca: Buffer | undefined;
  readonly #target: Target;
  readonly #options: TargetOptions;
  #current: Credential | undefined;
  #fetching: Promise<Credential> | undefined;

  /** `options` are for reading the target's kubeconfig again, when a token has expired. */
  constructor(target: Target, options: TargetOptions) {
    this.#target = target;
    this.#options = options;
    this.ca = dataOrFile(
      target.cluster['certificate-authority-data'],
      target.cluster['certificate-authority'],
    );
  }

  get(): Credential | Promise<Credential> {
    if (this.#current && Date.now() < this.#current.expires) return this.#current;
    return (this.#fetching ??= this.#fetch().then(
      (credential) => {
        this.#fetching = undefined;
        // A plugin that hands out expired credentials must not be run for every request.
        return (this.#current = { ...credential, expires: Math.max(credential.expires, Date.now() + 1000) });
      },
      (error: unknown) => {
        this.#fetching = undefined;
        throw error;
      },
    ));
  }

  /** Drops a credential that the server refused, and returns whether there is now another one to try. */
  async renew(refused: Credential): Promise<boolean> {
    if (this.#current === refused) this.#current = undefined;
    const { authorization, cert } = await this.get();
    return authorization !== refused.authorization || cert !== refused.cert;
  }

  async #fetch(): Promise<Credential> {
    const { user, server } = this.#target;
    // Like kubectl, we send no secret over plain HTTP.
    if (server.protocol === 'http:') return { expires: Infinity };
    const stored: Credential = {
      authorization: staticAuthorization(user),
      cert: dataOrFile(user['client-certificate-data'], user['client-certificate'])?.toString(),
      key: dataOrFile(user['client-key-data'], user['client-key'])?.toString(),
      expires: Date.now() + REREAD_MS,
    };
    if (user.exec && !stored.authorization && !stored.cert) {
      const { runExecPlugin } = await import('./exec-plugin.js');
      return runExecPlugin(user.exec, this.#target, this.ca);
    }
    const provider = user['auth-provider'];
    if (!provider || stored.authorization) return stored;
    const { askAuthProvider } = await import('./auth-provider.js');
    return { ...stored, authorization: await askAuthProvider(provider, this.#target, this.#options) };
  }
}

export function impersonationHeaders(user: UserEntry): Record<string, string | string[]> {
  if (!user.as) return {};
  const extra = Object.entries(user['as-user-extra'] ?? {});
  return {
    'impersonate-user': user.as,
    ...(user['as-uid'] && { 'impersonate-uid': user['as-uid'] }),
    ...(user['as-groups']?.length && { 'impersonate-group': user['as-groups'] }),
    ...Object.fromEntries(
      extra.map(([key, values]) => [`impersonate-extra-${encodeURIComponent(key)}`, values]),
    ),
  };
}

function staticAuthorization({ token, tokenFile, username, password = '' }: UserEntry): string | undefined {
  const bearer = tokenFile ? dataOrFile(undefined, tokenFile)?.toString().trim() : token;
  if (bearer) return `Bearer ${bearer}`;
  return username ? `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}` : undefined;
}

function dataOrFile(base64: string | undefined, path: string | undefined): Buffer | undefined {
  if (base64) return Buffer.from(base64, 'base64');
  try {
    return path ? readFileSync(path) : undefined;
  } catch (error) {
    throw new InputError(
      `the kubeconfig names ${String(path)}, which cannot be read (${String(codeOf(error))})`,
      { cause: error },
    );
  }
}
