import { once } from 'node:events';
import { type ClientRequest, get as getPlain, type IncomingMessage } from 'node:http';
import { get as getSecure } from 'node:https';
import { withDeadline } from '../../clock.js';
import { ClusterError, codeOf, messageOf } from '../../errors.js';
import { LIMITS, MiB } from '../../limits.js';

const TIMEOUT_MS = 10_000;

/** The body of a successful reply from a program of the user's. Anything else is a `ClusterError`. */
export function httpGet(
  url: URL,
  timeoutMs = TIMEOUT_MS,
  onSent?: (request: ClientRequest) => void,
): Promise<Buffer> {
  // A controller on this machine serves with a certificate that it has signed itself.
  const rejectUnauthorized = !['127.0.0.1', 'localhost', '[::1]'].includes(url.hostname);
  const options = { agent: false, rejectUnauthorized, headers: { accept: 'text/plain' } };
  return withDeadline(timeoutMs, undefined, async (signal) => {
    try {
      const request = (url.protocol === 'https:' ? getSecure : getPlain)(url, { ...options, signal });
      request.on('error', () => undefined).once('finish', () => onSent?.(request));
      const [reply] = (await once(request, 'response')) as [IncomingMessage];
      return await bodyOf(reply).finally(() => request.destroy());
    } catch (error) {
      const cause = signal.aborted
        ? `no reply within ${timeoutMs / 1000} s`
        : (codeOf(error) ?? messageOf(error));
      // The rest of a URL may hold credentials.
      throw new ClusterError(`${url.origin}${url.pathname}: ${cause}`, { cause: error });
    }
  });
}

async function bodyOf(reply: IncomingMessage): Promise<Buffer> {
  const { statusCode = 0 } = reply;
  if (statusCode >= 300) throw new Error(`it answered with ${statusCode}`);
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of reply as AsyncIterable<Buffer>) {
    if ((bytes += chunk.length) > LIMITS.scrapeBytes)
      throw new Error(`the reply is larger than the limit of ${LIMITS.scrapeBytes / MiB} MiB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
