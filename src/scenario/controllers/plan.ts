import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import pLimit from 'p-limit';
import which from 'which';
import type { TextMap } from '../../api/object.js';
import { type ControllerFields, httpUrl } from '../../config/controller-schema.js';
import { byteSize } from '../../config/fleet/schema.js';
import { relativeTo } from '../../config/fleet/spec.js';
import { InputError } from '../../errors.js';
import type { Warn } from '../../message.js';
import { checkProgram } from '../../record/command.js';
import type { SourceDocument } from '../../yaml/document.js';
import { readManifests } from '../../yaml/manifests.js';
import { type ControllerManifest, sortManifest } from './manifest.js';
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
}

const DEFAULT_WEBHOOK_PORT = 9443;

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
