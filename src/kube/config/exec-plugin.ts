import { execa } from 'execa';
import * as z from 'zod';
import { parseFields } from '../../maps.js';
import { type ApiError, credentialFailure } from '../http/api-error.js';
import type { Credential } from './credentials.js';
import type { ExecEntry, Target } from './kubeconfig.js';
import { kubercForbidding } from './kuberc.js';

const outputSchema = z.object({
  status: z
    .object({
      token: z.string(),
      clientCertificateData: z.string(),
      clientKeyData: z.string(),
      expirationTimestamp: z.string().nullable(),
    })
    .partial()
    .refine((status) => Boolean(status.token) || Boolean(status.clientCertificateData)),
});

/** Runs a kubeconfig's credential plugin, by the protocol of client.authentication.k8s.io. */
export async function runExecPlugin(
  exec: ExecEntry,
  target: Target,
  ca: Buffer | undefined,
): Promise<Credential> {
  // Neither the plugin's arguments nor its output go into a message: both can hold secrets.
  const fail = (what: string): ApiError =>
    credentialFailure(`the credential plugin ${exec.command} of context "${target.context}" ${what}`);
  const kuberc = await kubercForbidding(exec.command);
  if (kuberc) throw fail(`is not allowed by the credentialPluginPolicy in ${kuberc}`);

  const interactive = exec.interactiveMode !== 'Never' && process.stdin.isTTY;
  const { cluster } = target;
  const clusterInfo = {
    server: cluster.server,
    'tls-server-name': cluster['tls-server-name'],
    'insecure-skip-tls-verify': cluster['insecure-skip-tls-verify'],
    'certificate-authority-data': ca?.toString('base64'),
    'proxy-url': cluster['proxy-url'],
    config: cluster.extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension,
  };
  const info = {
    apiVersion: exec.apiVersion,
    kind: 'ExecCredential',
    spec: { interactive: interactive || false, cluster: exec.provideClusterInfo ? clusterInfo : undefined },
  };
  const result = await execa(exec.command, exec.args, {
    env: {
      ...Object.fromEntries(exec.env.map(({ name, value }) => [name, value])),
      KUBERNETES_EXEC_INFO: JSON.stringify(info),
    },
    stdin: interactive ? 'inherit' : 'ignore',
    // Plugins use standard error to ask the user to log in.
    stderr: 'inherit',
    reject: false,
  });

  if (result.code === 'ENOENT') throw fail(`is not installed. ${exec.installHint ?? ''}`.trimEnd());
  if (result.failed)
    throw fail(`failed with ${result.code ?? result.signal ?? `exit code ${String(result.exitCode)}`}`);
  const status = outputSchema.safeParse(parseFields(result.stdout)).data?.status;
  if (!status) throw fail('did not print an ExecCredential with a token or a certificate');
  return {
    authorization: status.token && `Bearer ${status.token}`,
    cert: status.clientCertificateData,
    key: status.clientKeyData,
    expires: status.expirationTimestamp ? Date.parse(status.expirationTimestamp) : Infinity,
  };
}
