import { parseDocument } from 'yaml';
import { messageOf } from '../../errors.js';
import { packageVersion } from '../../package-files.js';
import { emitYaml } from '../../yaml/emit.js';
import { KUBECTL_YAML } from '../../yaml/kubectl.js';
import { goQuote, toJson } from '../go-template/format.js';
import {
  fixed,
  type Functions,
  intArg,
  type CallContext,
  stringArg,
  boolArg,
  variadic,
  wholeArg,
} from '../go-template/function.js';
import { compileGoTemplate } from '../go-template/go-template.js';
import { TemplateError } from '../go-template/program.js';
import { indent } from '../go-template/sprig/texts.js';
import { toPlainData, type Value } from '../go-template/values.js';
import type { FieldLocation } from './location.js';

/** The data that a template prints for an object. It is null if the template prints nothing. */
export type Render = (object: object, context: TemplateContext) => unknown;

export function compileStageTemplate(
  source: string,
  functions: Functions<TemplateContext>,
  location: FieldLocation,
): Render {
  const trimmed = source.trim();
  const located = <T>(action: () => T): T => {
    try {
      return action();
    } catch (error) {
      if (!(error instanceof TemplateError)) throw error;
      throw location.errorIn(source, source.indexOf(trimmed) + error.offset, error.message);
    }
  };
  const template = located(() => compileGoTemplate(trimmed, functions));
  return (object, context) => {
    const printed = located(() => template(object, context));
    try {
      return readPrinted(printed);
    } catch (error) {
      throw location.error(`what the template printed is not valid YAML: ${messageOf(error)}`);
    }
  };
}

function readPrinted(text: string): unknown {
  // As in kwok, the later of two equal keys wins. A pretty error would quote the text, which may hold a secret.
  const document = parseDocument(text, { ...KUBECTL_YAML, uniqueKeys: false, prettyErrors: false });
  const [problem] = document.errors;
  if (problem) throw problem;
  return document.toJS();
}

// The functions that kwok adds to templates.

/** What a template can learn beside its object. */
export interface TemplateContext extends CallContext {
  startTime: Date;
  /** Settings of the kubelet, not of any node. */
  settings: { nodeIP: string; nodeName: string; nodePort: number };
  nodeIPs: (node: string) => string[];
  /** The addresses of the pod at hand. They are from the default range if no node is named. */
  podIPs: (node?: string) => string[];
}

export function functionsFor(apiVersion: string, kind: string): Functions<TemplateContext> {
  const own = apiVersion !== 'v1' ? {} : kind === 'Node' ? FOR_NODES : kind === 'Pod' ? FOR_PODS : {};
  return { ...FOR_ALL, ...own };
}

const VERSION = packageVersion();

const NODE_CONDITIONS = [
  ['Ready', 'KubeletReady', 'kubelet is posting ready status'],
  ['MemoryPressure', 'KubeletHasSufficientMemory', 'kubelet has sufficient memory available'],
  ['DiskPressure', 'KubeletHasNoDiskPressure', 'kubelet has no disk pressure'],
  ['PIDPressure', 'KubeletHasSufficientPID', 'kubelet has sufficient PID available'],
  ['NetworkUnavailable', 'RouteCreated', 'RouteController created a route'],
];

const FOR_ALL: Functions<TemplateContext> = {
  Quote: fixed([wholeArg], (value) => (typeof value === 'string' ? toJson(value) : goQuote(toJson(value)))),
  Now: fixed([], ({ context }) => toPlainData(context.now) as string),
  StartTime: fixed([], ({ context }) => toPlainData(context.startTime) as string),
  Version: fixed([], () => VERSION),
  YAML: variadic([wholeArg], intArg, (value, [levels = 0], { budget }) =>
    levels > 0 ? `\n${indent(yamlOf(value), 2 * levels, budget)}` : yamlOf(value),
  ),
  NodeConditions: fixed([], () =>
    NODE_CONDITIONS.map(([type, reason, message]) => {
      return { type, status: type === 'Ready' ? 'True' : 'False', reason, message };
    }),
  ),
};

const NODE_IP: Functions<TemplateContext> = { NodeIP: fixed([], ({ context }) => context.settings.nodeIP) };

const FOR_NODES: Functions<TemplateContext> = {
  ...NODE_IP,
  NodeName: fixed([], ({ context }) => context.settings.nodeName),
  NodePort: fixed([], ({ context }) => BigInt(context.settings.nodePort)),
};

const FOR_PODS: Functions<TemplateContext> = {
  ...NODE_IP,
  NodeIPWith: fixed([stringArg], (node, { context }) => context.nodeIPs(node)[0] ?? ''),
  NodeIPsWith: fixed([stringArg], (node, { context }) => context.nodeIPs(node)),
  PodIP: fixed([], ({ context }) => context.podIPs()[0] ?? ''),
  PodIPWith: fixed(
    [stringArg, boolArg, stringArg, stringArg, stringArg],
    (node, isOnHost, _uid, _name, _namespace, { context }) => addressesOn(node, isOnHost, context)[0] ?? '',
  ),
  PodIPsWith: fixed(
    [stringArg, boolArg, stringArg, stringArg, stringArg],
    (node, isOnHost, _uid, _name, _namespace, { context }) => addressesOn(node, isOnHost, context),
  ),
};

function addressesOn(node: string, isOnHost: boolean, context: TemplateContext): string[] {
  return isOnHost ? context.nodeIPs(node) : context.podIPs(node);
}

function yamlOf(value: Value): string {
  const data = toPlainData(value);
  const hasParts = typeof data === 'object' && data !== null && Object.keys(data).length > 0;
  return hasParts ? emitYaml(data) : `${JSON.stringify(data)}\n`;
}
