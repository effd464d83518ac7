import type { KwokctlOptions } from '../../config/kwok/schema.js';
import { findBinary } from '../binaries/binaries.js';
import type { Runtime } from './runtime.js';

/** The runtime `binary`. A process leaves nothing behind. */
export function processes(kwokctl: KwokctlOptions): Runtime {
  const nothing = (): Promise<void> => Promise.resolve();
  return {
    async fetch(server, options) {
      const { path, version } = await findBinary(server, kwokctl, options);
      return { version, launch: ({ args, env, cwd }) => ({ command: path, args, env, cwd }) };
    },
    open: nothing,
    clear: nothing,
    close: nothing,
  };
}
