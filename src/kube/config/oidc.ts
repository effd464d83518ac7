import { execa } from 'execa';
import type { TextMap } from '../../api/object.js';
import { parseFields } from '../../fields.js';
import { type Target, type TargetOptions, loadTarget } from './kubeconfig.js';

/** Longer than kubectl needs for an identity provider and the API server together. */
const REFRESH_MS = 30_000;

/**
 * The ID token of a kubeconfig's `oidc` provider, or nothing if there is none that is valid.
 * kubectl renews one that has expired. A refresh token may work only once, so its successor must go into the
 * user's kubeconfig, which we never write.
 */
export async function oidcToken(
  { context, user }: Target,
  options: TargetOptions,
): Promise<string | undefined> {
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
