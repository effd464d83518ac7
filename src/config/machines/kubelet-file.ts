import type { TextMap } from '../../api/object.js';
import { InputError } from '../../errors.js';
import { type Fields, fieldsOf, isFields, deepMerge } from '../../maps.js';
import { type Path, readDocuments, type SourceDocument } from '../../yaml/document.js';
import { validate } from '../../yaml/schema.js';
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
  const [kubelets, proxies] = [
    choose(sections.filter(isKubelet), warnings),
    choose(
      sections.filter((section) => isKind(section, 'KubeProxyConfiguration')),
      warnings,
    ),
  ];
  const registration = single(forWorkers(sections.filter(({ path }) => path.at(-1) === 'nodeRegistration')));
  if (kubelets.length === 0 && proxies.length === 0 && !registration)
    throw new InputError(
      `${file}: found no KubeletConfiguration, KubeProxyConfiguration or kubeletExtraArgs`,
    );

  const parts = kubelets.flatMap(({ document, path, host }): KubeletConfiguration[] => {
    try {
      return [validate(kubeletSchema, document, path)];
    } catch (error) {
      // A template's files may hold variables that clusterctl has yet to fill in.
      if (!(error instanceof InputError && host && registration)) throw error;
      warnings.push(`${error.message}. These settings are not counted`);
      return [];
    }
  });
  const settings = parts.length > 0 ? parts.reduce(deepMerge) : undefined;
  const flags = registration && readRegistration(registration.document, registration.path);
  if (flags?.configFile && kubelets.length === 0)
    warnings.push(
      `${flags.configFile}: that file is not here, so its settings are not counted. Add it as one more document`,
    );
  return {
    warnings,
    kubeletConfiguration: (settings ?? flags) && { ...settings, ...flags?.settings },
    kubeProxyConfiguration: proxies[0]?.fields,
    labels: flags?.labels,
  };
}

/** The sections that count: one that stands by itself, else those that one document embeds, which patch each other in order. */
function choose(candidates: Section[], warnings: string[]): Section[] {
  const direct = single(candidates.filter(({ host }) => !host));
  const embedded = forWorkers(candidates.filter(({ host }) => host));
  const chosen = direct ? [direct] : embedded.filter(({ host }) => host === embedded[0]?.host);
  const [first] = chosen;
  const rival = embedded.find((section) => chosen.every((other) => differ(section, other)));
  if (first && rival)
    warnings.push(
      `${rival.document.place(rival.path)}: ignored, since ${first.document.place(first.path)} has such settings too`,
    );
  return chosen;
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

/** Parses embedded text as YAML if it is that. It may as well be a shell script that writes the settings. */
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

/** The sections for worker nodes. Those for the control plane count only if there are no others. */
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
  if (first && rival)
    throw new InputError(
      `${rival.document.place(rival.path)}: these settings differ from those at ${first.document.place(first.path)}. Keep one of them in the file`,
    );
  return first;
}

function differ(a: Section, b: Section): boolean {
  return JSON.stringify(a.fields) !== JSON.stringify(b.fields);
}
