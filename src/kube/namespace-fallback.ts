import pLimit from 'p-limit';
import type { Resource } from '../api/resource.js';
import { hasStatus, unless } from './http/api-error.js';

/** Asks across the cluster or, for a user who may not, in each of these namespaces where that is allowed. */
export async function wherePermitted<T>(
  resource: Resource,
  namespaces: string[],
  ask: (namespace?: string) => Promise<T>,
  onForbidden?: () => void,
): Promise<T[]> {
  try {
    return [await ask()];
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    onForbidden?.();
    const answers = await pLimit(8).map(resource.namespaced ? namespaces : [], (namespace) =>
      unless([403], ask(namespace)),
    );
    if (!answers.some(Boolean)) throw error;
    return answers.filter((answer) => answer !== undefined);
  }
}
