// The entry point of client-node would bring its whole generated client into the bundle.
import { AzureAuth } from '@kubernetes/client-node/dist/azure_auth.js';
import { ExecAuth } from '@kubernetes/client-node/dist/exec_auth.js';
import { FileAuth } from '@kubernetes/client-node/dist/file_auth.js';
import { GoogleCloudPlatformAuth } from '@kubernetes/client-node/dist/gcp_auth.js';
import { credentialFailure } from '../http/api-error.js';
import type { Target, TargetOptions, UserEntry } from './kubeconfig.js';
import { oidcToken } from './oidc.js';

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
