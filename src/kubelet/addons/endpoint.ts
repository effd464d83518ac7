import { X509Certificate } from 'node:crypto';
import { addAbortListener, once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import { TLSSocket } from 'node:tls';
import { inWorkdir } from '../../cluster/paths.js';
import type { ClusterState } from '../../cluster/state.js';
import { ClusterError, codeOf } from '../../errors.js';

/** Where a local cluster's API server finds the kubelet of all its nodes, and the metrics server. */
export interface Endpoint {
  cluster: ClusterState;
  port: number;
}

/** Answers a request, and returns whether it was its own to answer. */
export type Route = (url: URL, response: ServerResponse) => boolean;

/** Listens on loopback until the signal fires. It answers only the API server, which checks who may see what. */
export async function serveEndpoint(
  { cluster, port }: Endpoint,
  routes: Route[],
  signal: AbortSignal,
): Promise<void> {
  const [ca, cert, key] = ['ca.crt', 'server.crt', 'server.key'].map((file) =>
    readFileSync(inWorkdir(cluster, 'pki', file)),
  );
  const apiServer = new X509Certificate(cert ?? '').fingerprint256;
  const server = createServer({ ca, cert, key, requestCert: true }, (request, response) => {
    const url = new URL(`https://localhost${request.url ?? ''}`);
    const { socket } = request;
    if (!(socket instanceof TLSSocket) || socket.getPeerX509Certificate()?.fingerprint256 !== apiServer)
      refuse(response, 403, 'only the API server may ask here');
    else if (/^\/(exec|attach|portForward|run)\//.test(url.pathname))
      refuse(
        response,
        400,
        'no container runs on a fake node, so there is none to exec in, attach to or forward a port to',
      );
    else if (!routes.some((route) => route(url, response)))
      refuse(response, 404, `fake-nodes does not serve ${url.pathname}`);
  });
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening');
  } catch (error) {
    throw new ClusterError(`cannot serve the API server on port ${port} (${String(codeOf(error))})`, {
      cause: error,
    });
  }
  addAbortListener(signal, () => server.close().closeAllConnections());
}

export function refuse(response: ServerResponse, status: number, message: string): void {
  response
    .writeHead(status, { 'content-type': 'text/plain', 'content-length': Buffer.byteLength(message) })
    .end(message);
}
