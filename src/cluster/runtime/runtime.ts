import type { TextMap } from '../../api/object.js';
import { ENGINES, type Mount } from '../../config/kwok/schema.js';
import type { FetchOptions } from '../binaries/binaries.js';
import type { Server } from '../components/components.js';
import type { Launch } from '../components/daemon.js';
import type { ClusterState } from '../state.js';

/**
 * Where a cluster's servers run. Either way each has a process on this machine that lasts as long as it does and
 * writes its log. So only starting and tidying up need a runtime. kind starts its servers itself, and is in `kind/`.
 */
export interface Runtime {
  /** Gets the program, unless it is here already. */
  fetch(server: Server, options: FetchOptions): Promise<ServerProgram>;
  /** Makes what the servers share. */
  open(state: ClusterState): Promise<void>;
  /** Removes what is left of these servers once their processes have ended. */
  clear(state: ClusterState, servers: Server[]): Promise<void>;
  /** Undoes `open`. */
  close(state: ClusterState): Promise<void>;
}

export interface ServerProgram {
  /** The program's version. Undefined if the user named the binary or image. */
  version?: string;
  launch: (job: Invocation) => Launch;
}

/** One run of a program. */
export interface Invocation {
  args: string[];
  env?: TextMap;
  cwd?: string;
  /** The files and folders that its arguments name. */
  mounts: Mount[];
  /** The port to publish. Without one this is a short check, which needs no network. */
  port?: number;
}

export async function runtimeOf({
  name,
  settings,
}: Pick<ClusterState, 'name' | 'settings'>): Promise<Runtime> {
  const engine = ENGINES.find((each) => each === settings.kwokctl.runtime);
  return engine
    ? new (await import('./containers.js')).Containers(engine, name, settings.kwokctl)
    : (await import('./processes.js')).processes(settings.kwokctl);
}
