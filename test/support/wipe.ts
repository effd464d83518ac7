import pLimit from 'p-limit';
import { api } from './api.js';

/** Every object of every kind that can be deleted, with its path. */
export async function everything() {
  const { groups } = await api('/apis');
  const roots = [
    '/api/v1',
    ...groups.map(({ preferredVersion }) => `/apis/${preferredVersion.groupVersion}`),
  ];
  const objects = [];
  for (const root of roots) {
    for (const { name, kind, verbs } of (await api(root)).resources) {
      if (name.includes('/') || !verbs.includes('list') || !verbs.includes('delete')) continue;
      for (const { metadata } of (await api(`${root}/${name}`)).items ?? []) {
        const scope = metadata.namespace ? `/namespaces/${metadata.namespace}` : '';
        objects.push({ kind, metadata, path: `${root}${scope}/${name}/${metadata.name}` });
      }
    }
  }
  return objects;
}

/** Removes all objects but those at these paths, with no controller to help. */
export async function wipe(kept) {
  const doomed = (await everything()).filter(({ path }) => !kept.includes(path));
  const isContainer = ({ kind }) => kind === 'Namespace' || kind === 'CustomResourceDefinition';
  const remove = async ({ kind, metadata, path }) => {
    if (metadata.finalizers) await api(path, 'PATCH', { metadata: { finalizers: null } }, [404]);
    await api(path, 'DELETE', { gracePeriodSeconds: 0, propagationPolicy: 'Background' }, [404, 409]);
    if (kind === 'Namespace')
      await api(`${path}/finalize`, 'PUT', { metadata: { name: metadata.name } }, [404]);
  };
  await pLimit(16).map(
    doomed.filter((object) => !isContainer(object)),
    remove,
  );
  await pLimit(16).map(doomed.filter(isContainer), remove);
}
