import * as z from 'zod';
import { dnsLabel, objectName } from '../api/names.js';
import { InputError } from '../errors.js';
import { quote } from '../message.js';
import { checkedBy, nonEmpty, wholeNumber } from '../yaml/scalars.js';
import { oneOrMore, scalar, text, textMap } from '../yaml/schema.js';
import { byteSize } from './fleet/schema.js';

/** An address that a program of the user's serves. `:8080/metrics` and `localhost:8080/metrics` are taken as plain HTTP. */
export function httpUrl(value: string): URL {
  const whole = value.includes('://') ? value : `http://${value.replace(/^:/, '127.0.0.1:')}`;
  if (/^https?:\/\/[^/]/.test(whole) && !value.startsWith('/') && URL.canParse(whole)) return new URL(whole);
  // The text is left out, since it may hold a password.
  throw new InputError('expected a URL such as http://127.0.0.1:8080/metrics');
}

export function variableName(name: string): string {
  if (/^[^=\0\s]+$/.test(name)) return name;
  throw new InputError(`${quote(name)} cannot be the name of an environment variable`);
}

export const webhookPort = wholeNumber(1, 65_535);

const url = scalar(checkedBy(httpUrl));
const path = scalar(nonEmpty);

export const controllerSchema = z.strictObject({
  name: scalar(dnsLabel).describe('Its metrics are under processes.NAME.'),
  run: z
    .array(text)
    .min(1, 'the list is empty')
    .describe(
      'The program and its arguments. No shell reads them, but $(NAME) is replaced by that variable, and {{values.x}} by that value.',
    ),
  install: oneOrMore(nonEmpty)
    .optional()
    .describe('The manifests that its authors publish. The program stands in for their Deployment.'),
  env: textMap(variableName, String).optional().describe('Environment variables.'),
  limit: scalar(checkedBy(byteSize))
    .optional()
    .describe("The memory limit to compare with. It is not enforced. Default: the Deployment's."),
  ready: url.optional().describe('A URL that answers with success once it is ready.'),
  metrics: url.optional().describe('The URL of its Prometheus metrics.'),
  pprof: url.optional().describe("The URL of Go's profiler, which usually ends in /debug/pprof."),
  pprofDir: path.optional().describe('The folder for the profiles. Default: profiles.'),
  webhook: z
    .union([
      z.literal(false),
      z.strictObject({
        port: scalar(webhookPort)
          .optional()
          .describe("Default: the port behind the manifest's Service, or 9443."),
        certDir: path.optional().describe("Gets tls.crt and tls.key. Default: controller-runtime's own."),
      }),
    ])
    .optional()
    .describe('Where the program serves the webhooks of its manifest. false leaves them out.'),
  writeKubeconfig: path
    .optional()
    .describe('Also write its kubeconfig to this file, for a program that does not read KUBECONFIG.'),
});

export type ControllerFields = z.output<typeof controllerSchema>;

/** Where the Prometheus metrics of a program are that we did not start. */
export type ScrapeTarget = { name: string } & (
  { url: URL } | { namespace: string; pod: string; port: number }
);

/** Reads `NAME=URL` or `NAME=pod/NAMESPACE/POD:PORT`. */
export function parseScrapeTarget(value: string): ScrapeTarget {
  const [, name, where = ''] = /^([^=:/]+)=(.+)$/.exec(value) ?? [];
  const [, namespace, pod = '', port = ''] = /^pods?\/([^/]+)\/([^/:]+):(\d+)$/.exec(where) ?? [];
  if (name === undefined || (/^pods?\//.test(where) && namespace === undefined))
    throw new InputError('expected NAME=URL or NAME=pod/NAMESPACE/POD:PORT');
  return namespace === undefined
    ? { name: dnsLabel(name), url: httpUrl(where) }
    : { name: dnsLabel(name), namespace: dnsLabel(namespace), pod: objectName(pod), port: webhookPort(port) };
}
