// These deep imports keep client-node's whole generated client out of the bundle.
import { AzureAuth } from '@kubernetes/client-node/dist/azure_auth.js';
import { ExecAuth } from '@kubernetes/client-node/dist/exec_auth.js';
import { FileAuth } from '@kubernetes/client-node/dist/file_auth.js';
import { GoogleCloudPlatformAuth } from '@kubernetes/client-node/dist/gcp_auth.js';
import { execa } from 'execa';
import type { TextMap } from '../../api/object.js';
import { parseFields } from '../../maps.js';
import { credentialFailure } from '../http/api-error.js';
import { loadTarget, type Target, type TargetOptions, type UserEntry } from './kubeconfig.js';

/** The `Authorization` header from a kubeconfig's `auth-provider`, whose token is refreshed if need be. */
export async function askAuthProvider(
  authProvider: NonNullable<UserEntry['auth-provider']>,
  target: Target,
  options: TargetOptions,
): Promise<string> {
  const failure = `the auth-provider "${authProvider.name}" gave no token. Log in again with kubectl`;
  if (authProvider.name === 'oidc') {
    const token = await oidcToken(target, options);
    if (token === undefined) throw credentialFailure(`${failure}, which must be on PATH to renew a token`);
    return `Bearer ${token}`;
  }

  const user = { name: 'user', authProvider };
  const provider = [AzureAuth, GoogleCloudPlatformAuth, ExecAuth, FileAuth]
    .map((Provider) => new Provider())
    .find((candidate) => candidate.isAuthProvider(user));
  const request: { headers: Record<string, string> } = { headers: {} };
  await provider?.applyAuthentication(user, request).catch((error: unknown) => {
    throw credentialFailure(failure, error);
  });
  if (!request.headers.Authorization) throw credentialFailure(failure);
  return request.headers.Authorization;
}

/** The time that kubectl gets to reach an identity provider and the API server. */
const REFRESH_MS = 30_000;

/**
 * The ID token of a kubeconfig's `oidc` provider, or undefined if there is none that is valid.
 * kubectl renews one that has expired. A refresh token may work only once, so its successor must go into the
 * user's kubeconfig, which we never write.
 */
async function oidcToken({ context, user }: Target, options: TargetOptions): Promise<string | undefined> {
  const stored = async (): Promise<TextMap> =>
    (await loadTarget({ ...options, context })).user['auth-provider']?.config ?? {};
  const first = validToken(user['auth-provider']?.config);
  if (first) return first;

  const config = await stored();
  const { kubeconfig } = options;
  // kubectl can renew a token only in a file.
  if (validToken(config) || !config['refresh-token'] || typeof kubeconfig === 'object')
    return validToken(config);
  const file = kubeconfig === undefined ? [] : [`--kubeconfig=${kubeconfig}`];
  await execa('kubectl', [...file, `--context=${context}`, 'get', '--raw=/version'], {
    stdio: 'ignore',
    timeout: REFRESH_MS,
    reject: false,
  });
  return validToken(await stored());
}

function validToken({ 'id-token': token = '' }: TextMap = {}): string | undefined {
  const { exp } = parseFields(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString());
  return Number(exp) * 1000 > Date.now() ? token : undefined;
}
