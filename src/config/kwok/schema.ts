import * as z from 'zod';
import { ipAddress, parseRange } from '../../api/addresses.js';
import { parseSelector } from '../../api/selector.js';
import { InputError } from '../../errors.js';
import { quote } from '../../message.js';
import {
  checkedBy,
  commaList,
  nonEmpty,
  oneOf,
  type Parser,
  truth,
  wholeNumber,
} from '../../yaml/scalars.js';
import { scalar, text } from '../../yaml/schema.js';

export const selectorText = checkedBy(parseSelector);
/** A label selector that is not empty, since an empty one would select everything. */
export const labelSelector: Parser<string> = (given) => selectorText(nonEmpty(given));
export const rangeList = checkedBy(commaList(parseRange));
export const leaseSeconds = wholeNumber(1, 86_400);
export const portNumber = wholeNumber(0, 65535);

/** `v1.34.3` or `1.34.3`, without the v. */
export function versionNumber(version: string): string {
  const [, number] = /^v?(\d+\.\d+\.\d+(-[\w.]+)?)$/.exec(version) ?? [];
  if (number === undefined)
    throw new InputError(`expected a version such as v1.34.3, but got ${quote(version)}`);
  return number;
}

export const ENGINES = ['docker', 'podman', 'nerdctl'] as const;
export type EngineName = (typeof ENGINES)[number];

const RUNTIMES = ['binary', ...ENGINES, 'kind', 'kind-podman', 'kind-nerdctl'] as const;
export const runtimeName = oneOf(RUNTIMES);

/** An image name becomes an argument of the container engine, which must not take it for a flag. */
const imageName = scalar((name: string) => {
  if (!/^[\w[][\w.:/@[\]-]*$/.test(name) || name.includes('://'))
    throw new InputError(
      `expected the name of an image, such as registry.example.com/etcd:3.5.21-0, but got ${quote(name)}`,
    );
  return name;
});

/** The options of kwok's KwokConfiguration that apply here. */
export const kwokSchema = z
  .object({
    manageAllNodes: scalar(truth),
    manageNodesWithAnnotationSelector: scalar(selectorText),
    manageNodesWithLabelSelector: scalar(selectorText),
    disregardStatusWithAnnotationSelector: scalar(selectorText),
    disregardStatusWithLabelSelector: scalar(selectorText),
    cidr: scalar(rangeList),
    nodeIP: scalar(ipAddress),
    nodeName: text,
    nodePort: scalar(portNumber),
    nodeLeaseDurationSeconds: scalar(leaseSeconds),
    enableCRDs: z.array(text),
  })
  .partial();

/** The options of kwok's KwokctlConfiguration that apply here. */
export const kwokctlSchema = z
  .object({
    workdir: text,
    runtime: scalar(runtimeName),
    securePort: scalar(truth),
    quietPull: scalar(truth),
    kubeApiserverPort: scalar(portNumber),
    kubeControllerManagerPort: scalar(portNumber),
    kubeSchedulerPort: scalar(portNumber),
    kwokControllerPort: scalar(portNumber),
    etcdPort: scalar(portNumber),
    etcdPeerPort: scalar(portNumber),
    prometheusPort: scalar(portNumber),
    kubeVersion: scalar(versionNumber),
    etcdVersion: scalar(versionNumber),
    prometheusVersion: scalar(versionNumber),
    kubeApiserverBinary: text,
    kubeControllerManagerBinary: text,
    kubeSchedulerBinary: text,
    kubectlBinary: text,
    etcdBinary: text,
    prometheusBinary: text,
    kubeBinaryPrefix: text,
    etcdBinaryPrefix: text,
    prometheusBinaryPrefix: text,
    etcdBinaryTar: text,
    prometheusBinaryTar: text,
    kubeImagePrefix: imageName,
    etcdImagePrefix: imageName,
    prometheusImagePrefix: imageName,
    kubeApiserverImage: imageName,
    kubeControllerManagerImage: imageName,
    kubeSchedulerImage: imageName,
    etcdImage: imageName,
    prometheusImage: imageName,
    kindNodeImage: imageName,
    kindNodeImagePrefix: imageName,
    kindVersion: scalar(versionNumber),
    kindBinary: text,
    kindBinaryPrefix: text,
    etcdPrefix: text,
    kubeFeatureGates: text,
    kubeRuntimeConfig: text,
    kubeAuditPolicy: text,
    kubeSchedulerConfig: text,
    kubeAuthorization: scalar(truth),
    mode: scalar(oneOf(['StableFeatureGateAndAPI'])),
    disableKubeScheduler: scalar(truth),
    disableKubeControllerManager: scalar(truth),
  })
  .partial();

const mountSchema = z.object({
  hostPath: text,
  mountPath: text.optional(),
  readOnly: scalar(truth).optional(),
});

export const componentPatchSchema = z.object({
  name: text,
  extraArgs: z.array(z.object({ key: text, value: text.default('') })).default([]),
  extraEnvs: z.array(z.object({ name: text, value: text.default('') })).default([]),
  extraVolumes: z.array(mountSchema).optional(),
});

export type KwokOptions = z.output<typeof kwokSchema>;
export type KwokctlOptions = z.output<typeof kwokctlSchema>;
export type ComponentPatch = z.output<typeof componentPatchSchema>;
export type Mount = z.output<typeof mountSchema>;
