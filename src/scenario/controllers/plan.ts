import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import pLimit from 'p-limit';
import which from 'which';
import type { TextMap } from '../../api/object.js';
import { type ControllerFields, httpUrl } from '../../config/controller-schema.js';
import { byteSize } from '../../config/fleet/schema.js';
import { relativeTo } from '../../config/fleet/spec.js';
import { InputError } from '../../errors.js';
import { type Fields, mapValues } from '../../maps.js';
import type { Warn } from '../../message.js';
import { checkProgram } from '../../record/command.js';
import { compileExpression } from '../../template/template.js';
import type { SourceDocument } from '../../yaml/document.js';
import { readManifests } from '../../yaml/manifests.js';
import { type ControllerManifest, sortManifest } from './manifest.js';
import { mayCreateNodes } from './provisioned-nodes.js';
import { CERTIFICATE_FILES, hasConversionWebhook } from './webhooks.js';

/** A controller whose program and manifest have been checked. Its paths are absolute. */
export interface PlannedController extends Omit<ControllerManifest, 'webhookPort'> {
  name: string;
  run: string[];
  /** Where the program runs. */
  folder: string;
  env: TextMap;
  limitBytes: number | null;
  ready?: URL;
  metrics?: URL;
  pprof?: { url: URL; folder: string };
  /** Present if the program serves webhooks. With no `certDir`, the certificate goes where controller-runtime looks. */
  webhook?: { port: number; certDir?: string };
  kubeconfigFile?: string;
  mayCreateNodes: boolean;
}

const DEFAULT_WEBHOOK_PORT = 9443;

/** The texts of a controller that may hold expressions. */
export function expressionsOf({ run, install = [], env = {} }: ControllerFields): string[] {
  return [...run, ...install, ...Object.values(env)];
}

/** The controller with `values` filled in. */
export function fillExpressions(fields: ControllerFields, values: Fields = {}): ControllerFields {
  const fill =
    (field: string) =>
    (text: string): string =>
      compileExpression(text, field)({ values }, '');
  const { run, install, env } = fields;
  return {
    ...fields,
    run: run.map(fill('run')),
    install: install?.map(fill('install')),
    env: env && mapValues(env, fill('env')),
  };
}

export async function planController(
  fields: ControllerFields,
  source: SourceDocument,
  warn: Warn,
): Promise<PlannedController> {
  const { name, run, install = [], env, pprofDir = 'profiles' } = fields;
  const pathOf = (path: string): string => resolve(source.folder, path);
  checkProgram(run, source.folder);
  if (!which.sync('ps', { nothrow: true }))
    throw new InputError(
      "ps is needed to find a controller's child processes. On Debian, install the package procps",
    );
  if (fields.pprofDir !== undefined && fields.pprof === undefined)
    throw new InputError('pprofDir needs pprof');

  const manifests = await pLimit(1).map(install, (file) => readManifests(relativeTo(source, file)));
  const { webhookPort, ...manifest } = sortManifest(manifests.flat(), name, warn);
  const hasWebhooks =
    manifest.webhookConfigurations.length > 0 || manifest.objects.some(hasConversionWebhook);
  const webhook = fields.webhook ?? (hasWebhooks && {});
  const limit = fields.limit ?? manifest.pod?.memoryLimit;
  const [ready, metrics, pprof] = [fields.ready, fields.metrics, fields.pprof].map((url) =>
    url === undefined ? undefined : httpUrl(url),
  );
  const planned = {
    ...{ ...manifest, name, run, ready, metrics },
    folder: source.folder,
    mayCreateNodes: mayCreateNodes(manifest),
    env: { ...manifest.pod?.env, ...env },
    limitBytes: (limit !== undefined && byteSize(limit)) || null,
    pprof: pprof && { url: pprof, folder: pathOf(pprofDir) },
    webhook: webhook
      ? {
          port: webhook.port ?? webhookPort ?? DEFAULT_WEBHOOK_PORT,
          certDir: webhook.certDir && pathOf(webhook.certDir),
        }
      : undefined,
    kubeconfigFile: fields.writeKubeconfig && pathOf(fields.writeKubeconfig),
  };
  const certificates = Object.keys(CERTIFICATE_FILES).flatMap((file) =>
    planned.webhook?.certDir ? join(planned.webhook.certDir, file) : [],
  );
  const taken = [...certificates, planned.kubeconfigFile ?? []].flat().find(existsSync);
  if (taken)
    throw new InputError(
      `${taken} exists already, and the play would write it. Remove it, or choose another place`,
    );
  return planned;
}
