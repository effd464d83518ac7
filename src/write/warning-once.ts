import type { Warn } from '../fleet/group.js';

/** Work that writes many times would repeat the same warnings. */
export function warningOnce(onWarning: Warn | undefined): Warn {
  const said = new Set<string>();
  return (message) => {
    if (!said.has(message)) onWarning?.(message);
    said.add(message);
  };
}
