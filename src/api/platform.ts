import { withoutEmpty } from '../maps.js';
import type { TextMap } from './object.js';

export const ARCH_LABEL = 'kubernetes.io/arch';
export const OS_LABEL = 'kubernetes.io/os';

/** The fields of `nodeInfo` that these labels of a node imply. */
export function platformOf(labels: TextMap = {}): { architecture?: string; operatingSystem?: string } {
  return withoutEmpty({ architecture: labels[ARCH_LABEL], operatingSystem: labels[OS_LABEL] });
}
