import { STATUS_CODES } from 'node:http';
import { type ErrorCode, ClusterError, codeOf, messageOf } from '../../errors.js';
import { statusMessageOf } from './protobuf.js';
import { type Reply, jsonOf } from './reply.js';

const CODES: Record<number, ErrorCode> = { 0: 'unreachable', 401: 'unauthorized', 403: 'forbidden' };

/** A request that failed. */
export class ApiError extends ClusterError {
  /** The HTTP status, or 0 when there was no whole reply. */
  readonly status: number;
  /** Whether an attempt may have taken effect, although no reply said so. */
  maybeStored = false;
  /** Whether every other request would fail the same way. */
  fatal = false;

  constructor(problem: string, status: number, options?: ErrorOptions) {
    super(problem, { ...options, code: CODES[status] });
    this.status = status;
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** The result, or undefined if the request fails with one of these statuses. */
export function unless<T>(statuses: number[], request: Promise<T>): Promise<T | undefined> {
  return request.catch((error: unknown) => {
    if (hasStatus(error, ...statuses)) return undefined;
    throw error;
  });
}

export function fatal(message: string, cause: ApiError): ApiError {
  return Object.assign(new ApiError(message, cause.status, { cause }), {
    fatal: true,
    maybeStored: cause.maybeStored,
  });
}

/** A failure to get a credential. It is fatal, since no request can be sent without one. */
export function credentialFailure(message: string, cause?: unknown): ApiError {
  return Object.assign(new ApiError(message, 0, { cause }), { fatal: true });
}

/** The body is a Status from the API server, but plain text from its rate limiter and HTML from a load balancer. */
export function errorFromReply(reply: Reply): ApiError {
  const message = statusMessageOf(Buffer.concat(reply.chunks)) ?? jsonOf(reply).message;
  const text =
    typeof message === 'string' && message ? message.slice(0, 1000) : (STATUS_CODES[reply.status] ?? 'error');
  return new ApiError(`${text} (${reply.status})`, reply.status);
}

export function errorFromNetwork(error: unknown): ApiError {
  // When both address families are refused, Node's error has a code and no message.
  return new ApiError(messageOf(error) || String(codeOf(error)), 0, { cause: error });
}

/** The missing verb and resource, if RBAC refused. A quota or a missing account is a 403 too. */
export function missingPermission({ status, message }: ApiError): string | undefined {
  const [, user, verb, resource, namespace] =
    /User "(.*?)" cannot (\w+) resource "(.*?)".*?(?: in the namespace "(.*?)"| at the cluster scope)/.exec(
      message,
    ) ?? [];
  if (status !== 403 || !verb) return undefined;
  const scope = namespace ? ` in namespace "${namespace}"` : '';
  return `user "${user}" may not ${verb} ${resource}${scope} (403). Grant that in a ${namespace ? 'Role' : 'ClusterRole'}, or use another context`;
}
