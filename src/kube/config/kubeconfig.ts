import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import * as z from 'zod';
import { InputError } from '../../errors.js';
import { LIMITS } from '../../limits.js';
import { fieldsOf } from '../../maps.js';
import { message, option, didYouMean } from '../../message.js';
import { parseDocuments, readDocuments, type SourceDocument } from '../../yaml/document.js';
import { STDIN, readText } from '../../yaml/read.js';
import { truth } from '../../yaml/scalars.js';
import { scalar, text, validate } from '../../yaml/schema.js';

const clusterSchema = z
  .object({
    server: text,
    'certificate-authority': text,
    'certificate-authority-data': text,
    'insecure-skip-tls-verify': scalar(truth),
    'disable-compression': scalar(truth),
    'tls-server-name': text,
    'proxy-url': text,
    extensions: z.array(z.object({ name: text, extension: z.unknown().optional() })),
  })
  .partial();

const execSchema = z.object({
  command: text,
  apiVersion: text,
  args: z.array(text).default([]),
  env: z.array(z.object({ name: text, value: text.default('') })).default([]),
  installHint: text.optional(),
  provideClusterInfo: scalar(truth).optional(),
  interactiveMode: text.optional(),
});

const userSchema = z
  .object({
    'client-certificate': text,
    'client-certificate-data': text,
    'client-key': text,
    'client-key-data': text,
    token: text,
    tokenFile: text,
    username: text,
    password: text,
    as: text,
    'as-uid': text,
    'as-groups': z.array(text),
    'as-user-extra': z.record(z.string(), z.array(text)),
    exec: execSchema,
    'auth-provider': z.object({ name: text, config: z.record(z.string(), text).default({}) }),
  })
  .partial();

const contextSchema = z.object({ cluster: text, user: text, namespace: text }).partial();

/** Entries are checked only when they are used, since kubectl tolerates mistakes in those of other clusters. */
const entries = z.array(z.unknown()).default([]);
const kubeconfigSchema = z.object({
  'current-context': text.optional(),
  clusters: entries,
  users: entries,
  contexts: entries,
});

export type ClusterEntry = z.output<typeof clusterSchema>;
export type UserEntry = z.output<typeof userSchema>;
export type ExecEntry = z.output<typeof execSchema>;

/** The cluster and identity that kubectl would pick. Paths in it are absolute. */
export interface Target {
  context: string;
  server: URL;
  namespace: string;
  cluster: ClusterEntry;
  user: UserEntry;
}

/** A `KubeConfig` of @kubernetes/client-node. */
export interface KubeConfigObject {
  exportConfig(): string;
}

export interface TargetOptions {
  /** The path of a kubeconfig, or a `KubeConfig` of @kubernetes/client-node. */
  kubeconfig?: string | KubeConfigObject;
  context?: string;
  /** For objects that name no namespace. */
  namespace?: string;
  /** A user to impersonate. */
  as?: string;
  /** Groups to impersonate. */
  asGroups?: string[];
}

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

export async function loadTarget(options: TargetOptions, accountFolder = SERVICE_ACCOUNT): Promise<Target> {
  const { kubeconfig } = options;
  const candidates = kubeconfigFiles(kubeconfig);
  const files = kubeconfig === undefined ? candidates.filter(existsSync) : candidates;
  if (typeof kubeconfig === 'string' && kubeconfig !== STDIN && !existsSync(kubeconfig))
    throw new InputError(`${kubeconfig}: no such file`, { code: 'no-cluster', option: 'kubeconfig' });
  const documents =
    typeof kubeconfig === 'object'
      ? parseDocuments(kubeconfig.exportConfig(), 'KubeConfig', LIMITS.dataFileBytes)
      : [];
  for (const file of files) documents.push(...(await readDocuments(file, LIMITS.dataFileBytes)).slice(0, 1));
  const target = fromDocuments(documents, options.context) ?? (await fromServiceAccount(accountFolder));
  if (!target) {
    const cause =
      files.length + documents.length > 0
        ? `${files.join(', ') || 'the KubeConfig'} sets no current context`
        : `found no kubeconfig at ${candidates.join(', ')}`;
    const fix = message`Choose a cluster with ${option('kubeconfig')} or ${option('context')}, or pass ${option('local')} for one on this machine`;
    throw new InputError(cause, { code: 'no-cluster', fix });
  }
  const { namespace = target.namespace, as = target.user.as, asGroups = target.user['as-groups'] } = options;
  if (asGroups?.length && !as) throw new InputError(message`${option('asGroups')} needs ${option('as')}`);
  return { ...target, namespace, user: { ...target.user, as, 'as-groups': asGroups } };
}

/** The kubeconfig files that kubectl would read. */
export function kubeconfigFiles(chosen: TargetOptions['kubeconfig']): string[] {
  if (chosen !== undefined) return typeof chosen === 'string' ? [chosen] : [];
  const listed = process.env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  return listed.length > 0 ? listed : [join(homedir(), '.kube', 'config')];
}

type Kubeconfig = z.output<typeof kubeconfigSchema> & { document: SourceDocument };

interface Found<T> {
  entry: T;
  folder: string;
}

/** Across files the first entry of a name wins, and so does the first current context. */
function fromDocuments(documents: SourceDocument[], chosen: string | undefined): Target | undefined {
  const configs = documents.map((document) => ({ ...validate(kubeconfigSchema, document), document }));
  const name = chosen ?? configs.find((config) => config['current-context'])?.['current-context'];
  if (!name) return undefined;

  const context = findEntry(configs, 'context', name, contextSchema)?.entry;
  if (!context) {
    const names = configs.flatMap(({ contexts }) => contexts.map(nameOf));
    throw new InputError(`the kubeconfig has no context "${name}".${didYouMean(name, names)}`, {
      code: 'no-cluster',
      option: 'context',
      value: name,
    });
  }
  const cluster = withPaths(findEntry(configs, 'cluster', context.cluster, clusterSchema));
  const user = withPaths(findEntry(configs, 'user', context.user, userSchema)) ?? {};
  if (!cluster?.server)
    throw new InputError(`the kubeconfig has no server for the cluster of context "${name}"`);
  return {
    context: name,
    server: parseServer(cluster.server, name),
    namespace: context.namespace || 'default',
    cluster,
    user,
  };
}

function findEntry<T>(
  configs: Kubeconfig[],
  sort: 'context' | 'cluster' | 'user',
  name: string | undefined,
  schema: z.ZodType<T>,
): Found<T> | undefined {
  for (const { document, [`${sort}s` as const]: list } of configs) {
    const index = list.findIndex((entry) => nameOf(entry) === name);
    if (index < 0) continue;
    const isEmpty = fieldsOf(list[index])[sort] === undefined;
    return {
      entry: isEmpty ? schema.parse({}) : validate(schema, document, [`${sort}s`, index, sort]),
      folder: document.folder,
    };
  }
  return undefined;
}

function nameOf(entry: unknown): string {
  return String(fieldsOf(entry).name);
}

async function fromServiceAccount(folder: string): Promise<Target | undefined> {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port, POD_NAMESPACE } = process.env;
  const tokenFile = join(folder, 'token');
  if (!host || !port || !existsSync(tokenFile)) return undefined;
  return {
    context: 'in-cluster',
    server: parseServer(`https://${host.includes(':') ? `[${host}]` : host}:${port}`, 'in-cluster'),
    namespace: POD_NAMESPACE ?? (await readText(join(folder, 'namespace'))).trim(),
    cluster: { 'certificate-authority': join(folder, 'ca.crt') },
    user: { tokenFile },
  };
}

function withPaths<T extends ClusterEntry & UserEntry>(found: Found<T> | undefined): T | undefined {
  if (!found) return undefined;
  const { entry, folder } = found;
  const resolved = { ...entry };
  for (const field of ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile'] as const) {
    const path = entry[field];
    if (path) resolved[field] = resolve(folder, path);
  }
  // A bare command is looked up on PATH.
  if (entry.exec && /[/\\]/.test(entry.exec.command))
    resolved.exec = { ...entry.exec, command: resolve(folder, entry.exec.command) };
  return resolved;
}

function parseServer(server: string, context: string): URL {
  const text = server.includes('://') ? server : `http://${server}`;
  if (/^https?:/i.test(text) && URL.canParse(text)) return new URL(text);
  throw new InputError(`the server of context "${context}" is not an http or https URL`);
}

/** A kubeconfig with one cluster, user and context, which all have this name. */
export function singleKubeconfig(
  name: string,
  cluster: ClusterEntry,
  user: UserEntry,
  namespace?: string,
): object {
  return {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': name,
    contexts: [{ name, context: { cluster: name, user: name, namespace } }],
    clusters: [{ name, cluster }],
    users: [{ name, user }],
  };
}

/** The server's address without any password in it. */
export function serverName({ server }: Target): string {
  return server.origin + server.pathname.replace(/\/+$/, '');
}
