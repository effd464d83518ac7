import { installFromCondaForge } from './binaries.js';

/** Puts Helm on PATH. Only the long tests use it, so that `npm test` needs no micromamba. */
export default async function setup() {
  process.env.PATH = `${await installFromCondaForge('helm', 'kubernetes-helm=4.2.0')}:${process.env.PATH}`;
}
