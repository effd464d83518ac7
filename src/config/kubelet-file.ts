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
  /** Settings that the file has or names, but that could not be taken. */
  warnings?: string[];
}

interface Section {
  document: SourceDocument;
  path: Path;
  fields: Fields;
  /** The document that holds this one as text, if one does. */
  host?: SourceDocument;
}

/** Finds kubelet and kube-proxy settings wherever kubeadm, Cluster API or a bootstrap template keeps them. */
export async function readKubeletFile(file: string): Promise<KubeletFile> {
  const warnings: string[] = [];
  const sections = (await readDocuments(file)).flatMap((document) => [
    ...sectionsOf(document, document.data, [], warnings),
  ]);
  const choose = (candidates: Section[]): Section | undefined => {
    const direct = single(candidates.filter(({ host }) => !host));
    const embedded = forWorkers(candidates.filter(({ host }) => host));
    const rival = direct && embedded.find((section) => differ(section, direct));
    if (rival)
      warnings.push(
        `${rival.document.place(rival.path)}: ignored, since ${direct.document.place(direct.path)} has such settings too`,
      );
    return direct ?? single(embedded);
  };
  const kubelet = choose(sections.filter(isKubelet));
  const proxy = choose(sections.filter((section) => isKind(section, 'KubeProxyConfiguration')));
  const registration = single(forWorkers(sections.filter(({ path }) => path.at(-1) === 'nodeRegistration')));
  if (!kubelet && !proxy && !registration) {
    throw new InputError(
      `${file}: found no KubeletConfiguration, KubeProxyConfiguration or kubeletExtraArgs`,
    );
  }
  const settings = kubelet && validate(kubeletSchema, kubelet.document, kubelet.path);
  const flags = registration && readRegistration(registration.document, registration.path);
  if (flags?.configFile && !kubelet)
    warnings.push(
      `${flags.configFile}: that file is not here, so its settings are not counted. Add it as one more document`,
    );
  return {
    warnings,
    kubeletConfiguration: (settings ?? flags) && { ...settings, ...flags?.settings },
    kubeProxyConfiguration: proxy?.fields,
    labels: flags?.labels,
  };
}

const EMBEDDED = /\bkind"?: *["']?Kube(let|Proxy)Configuration/;

function* sectionsOf(
  document: SourceDocument,
  value: unknown,
  path: Path,
  warnings: string[],
  host?: SourceDocument,
): Generator<Section> {
  if (isFields(value)) yield { document, path, fields: value, host };
  // Under metadata, kubectl keeps a copy of what was last applied.
  if (typeof value === 'string' && !host && !path.includes('metadata') && EMBEDDED.test(value)) {
    for (const inner of parseEmbedded(document, path, value, warnings))
      yield* sectionsOf(inner, inner.data, [], warnings, document);
  }
  const children = Array.isArray(value) ? value.entries() : Object.entries(fieldsOf(value));
  for (const [step, child] of children) yield* sectionsOf(document, child, [...path, step], warnings, host);
}

/** The text may as well be a shell script that writes the settings. */
function parseEmbedded(
  document: SourceDocument,
  path: Path,
  text: string,
  warnings: string[],
): SourceDocument[] {
  try {
    const documents = document.embedded(path, text);
    if (documents.some(({ data }) => /^Kube(let|Proxy)Configuration$/.test(String(fieldsOf(data).kind))))
      return documents;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
  }
  warnings.push(
    `${document.place(path)}: this text has kubelet settings, but is no plain YAML, so they are not counted`,
  );
  return [];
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
function forWorkers(sections: Section[]): Section[] {
  const rank = ({ document, path, host = document }: Section): number => {
    const kind = String(fieldsOf(host.data).kind);
    const initialises = kind === 'InitConfiguration' || path.includes('initConfiguration');
    return (kind.includes('ControlPlane') ? 2 : 0) + (initialises ? 1 : 0);
  };
  const best = sections.reduce((least, section) => Math.min(least, rank(section)), Infinity);
  return sections.filter((section) => rank(section) === best);
}

function single([first, ...others]: Section[]): Section | undefined {
  const rival = first && others.find((other) => differ(other, first));
  if (first && rival) {
    throw new InputError(
      `${rival.document.place(rival.path)}: these settings differ from those at ${first.document.place(first.path)}. Keep one of them in the file`,
    );
  }
  return first;
}

function differ(a: Section, b: Section): boolean {
  return JSON.stringify(a.fields) !== JSON.stringify(b.fields);
}
