import { InputError } from '../errors.js';

/** Up to 1.22 the scheduler also listens on all interfaces, on a port that asks for no credentials. */
const OLDEST_KUBERNETES = '1.23.0';

export function checkKubeVersion(version: string | undefined): void {
  if (version !== undefined && isBefore(version, OLDEST_KUBERNETES))
    throw new InputError(
      `Kubernetes ${version} is too old: its components open ports that need no credentials. Use ${OLDEST_KUBERNETES} or later`,
    );
}

/** What a cluster cannot do with this etcd, if anything. */
export function etcdShortcoming(version: string | undefined): string | undefined {
  if (version === undefined || !isBefore(version, isBefore(version, '3.5.0') ? '3.4.31' : '3.5.13'))
    return undefined;
  return `etcd ${version} cannot serve streaming lists, so a watch with sendInitialEvents fails. client-go then falls back to a list`;
}

export function isEarlierMinor(version: string, other: string): boolean {
  return isBefore(version, other.replace(/^(\d+\.\d+).*/, '$1.0'));
}

function isBefore(version: string, other: string): boolean {
  const rank = (text: string): number =>
    text.split(/[.-]/, 3).reduce((sum, part) => sum * 1000 + Number(part), 0);
  return rank(version) < rank(other);
}
