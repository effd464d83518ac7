// Points the webhooks of a manifest at a program on this machine.
import { CRDS } from '../../api/resource.js';
import { type Fields, fieldsOf, itemsOf } from '../../maps.js';
import type { Manifest } from '../../yaml/manifests.js';

/** The names that programs look for: those of a mounted TLS Secret, and those that the Operator Lifecycle Manager gives. */
export const CERTIFICATE_FILES = {
  'tls.crt': 'certificate',
  'tls.key': 'key',
  'apiserver.crt': 'certificate',
  'apiserver.key': 'key',
} as const;

/** A port on loopback, and the authority of its certificate in base64. */
export interface WebhookServer {
  port: number;
  caBundle: string;
}

export function hasConversionWebhook({ fields }: Pick<Manifest, 'fields'>): boolean {
  return fields.kind === CRDS.kind && fieldsOf(fieldsOf(fields.spec).conversion).strategy === 'Webhook';
}

/** A webhook configuration whose webhooks go to this server. */
export function withWebhookServer({ fields, place }: Manifest, server: WebhookServer): Manifest {
  const webhooks = itemsOf(fields.webhooks).map((webhook) => redirected(webhook, server));
  return { fields: { ...fields, webhooks }, place };
}

/** A CRD whose conversions go to this server. With no server, its versions are not converted. Other objects stay as they are. */
export function withConversionServer(manifest: Manifest, server: WebhookServer | undefined): Manifest {
  if (!hasConversionWebhook(manifest)) return manifest;
  const spec = fieldsOf(manifest.fields.spec);
  const conversion = server
    ? { strategy: 'Webhook', webhook: redirected(fieldsOf(fieldsOf(spec.conversion).webhook), server) }
    : { strategy: 'None' };
  return { ...manifest, fields: { ...manifest.fields, spec: { ...spec, conversion } } };
}

function redirected(webhook: Fields, { port, caBundle }: WebhookServer): Fields {
  const { service, url } = fieldsOf(webhook.clientConfig);
  const path = typeof url === 'string' && URL.canParse(url) ? new URL(url).pathname : fieldsOf(service).path;
  const target = new URL(`https://127.0.0.1:${port}`);
  if (typeof path === 'string') target.pathname = path;
  return { ...webhook, clientConfig: { url: target.href, caBundle } };
}
