import type { TextMap } from '../api/object.js';
import { InputError } from '../errors.js';
import { type Fields, fieldsOf, isFields } from '../fields.js';
import { type Path, readDocuments, type SourceDocument } from '../yaml/document.js';
import { validate } from '../yaml/schema.js';
import { readRegistration } from './kubelet-flags.js';
import { KUBELET_FIELDS, type KubeletConfiguration, kubeletSchema } from './kubelet-schema.js';

export interface KubeletFile {
  kubeletConfiguration?: KubeletConfiguration;
  kubeProxyConfiguration?: Fields;
  /** From the flag `node-labels`. */
  labels?: TextMap;
}

interface Section {
  document: SourceDocument;
  path: Path;
  fields: Fields;
}

/** Finds kubelet and kube-proxy settings wherever kubeadm, Cluster API or a bootstrap template keeps them. */
export async function readKubeletFile(file: string): Promise<KubeletFile> {
  const sections = (await readDocuments(file)).flatMap((document) => [
    ...sectionsOf(document, document.data, []),
  ]);
  const kubelet = single(sections.filter(isKubelet));
  const proxy = single(sections.filter((section) => isKind(section, 'KubeProxyConfiguration')));
  const registration = single(forWorkers(sections.filter(({ path }) => path.at(-1) === 'nodeRegistration')));
  if (!kubelet && !proxy && !registration) {
    throw new InputError(
      `${file}: found no KubeletConfiguration, KubeProxyConfiguration or kubeletExtraArgs`,
    );
  }
  const settings = kubelet && validate(kubeletSchema, kubelet.document, kubelet.path);
  const flags = registration && readRegistration(registration.document, registration.path);
  return {
    kubeletConfiguration: (settings ?? flags) && { ...settings, ...flags?.settings },
    kubeProxyConfiguration: proxy?.fields,
    labels: flags?.labels,
  };
}

function* sectionsOf(document: SourceDocument, value: unknown, path: Path): Generator<Section> {
  if (isFields(value)) yield { document, path, fields: value };
  const children = Array.isArray(value) ? value.entries() : Object.entries(fieldsOf(value));
  for (const [step, child] of children) yield* sectionsOf(document, child, [...path, step]);
}

function isKind({ path, fields }: Section, kind: string): boolean {
  return fields.kind === kind || String(path.at(-1)).toLowerCase() === kind.toLowerCase();
}

function isKubelet(section: Section): boolean {
  const { path, fields } = section;
  const isBare =
    path.length === 0 && fields.kind === undefined && KUBELET_FIELDS.some((name) => name in fields);
  // The kubelet's own /configz wraps its settings in "kubeletconfig".
  return isBare || isKind(section, 'KubeletConfiguration') || path.at(-1) === 'kubeletconfig';
}

/** A cluster's file describes its control plane too. That counts only when there is nothing else. */
function forWorkers(registrations: Section[]): Section[] {
  const rank = ({ document, path }: Section): number => {
    const kind = String(fieldsOf(document.data).kind);
    const initialises = kind === 'InitConfiguration' || path.includes('initConfiguration');
    return (kind.includes('ControlPlane') ? 2 : 0) + (initialises ? 1 : 0);
  };
  const best = Math.min(...registrations.map(rank));
  return registrations.filter((section) => rank(section) === best);
}

function single([first, ...others]: Section[]): Section | undefined {
  const rival = others.find(({ fields }) => JSON.stringify(fields) !== JSON.stringify(first?.fields));
  if (first && rival) {
    throw new InputError(
      `${rival.document.place(rival.path)}: these settings differ from those at ${first.document.place(first.path)}. Keep one of them in the file`,
    );
  }
  return first;
}
