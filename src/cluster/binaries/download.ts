import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { Response } from 'undici';
import { withDeadline } from '../../clock.js';
import { ClusterError, codeOf, messageOf } from '../../errors.js';
import type { Download } from './sources.js';

const DEADLINE_MS = 20 * 60_000;

/** Saves a download to `file`, and returns whether it was checked. It fails unless the SHA-256 sum is the published one. */
export function download(source: Download, file: string, signal?: AbortSignal): Promise<boolean> {
  return withDeadline(DEADLINE_MS, signal, (deadline) => fetchChecked(source, file, deadline));
}

async function fetchChecked(
  { url, sums, sumsAreOptional }: Download,
  file: string,
  deadline: AbortSignal,
): Promise<boolean> {
  const sumsReply = await request(sums, deadline, sumsAreOptional);
  const expected = sumsReply.ok
    ? findSum(await read(sums, sumsReply, deadline, text), basename(new URL(url).pathname))
    : undefined;
  if (!expected && !sumsAreOptional)
    throw new ClusterError(`${withoutSecrets(sums)} has no SHA-256 sum for this file`);

  await read(url, await request(url, deadline), deadline, (body) => writeFile(file, body, { mode: 0o755 }));
  const hash = createHash('sha256');
  await pipeline(createReadStream(file), hash);
  const actual = hash.digest('hex');
  if (expected && actual !== expected)
    throw new ClusterError(
      `${withoutSecrets(url)} has the SHA-256 sum ${actual}, but ${expected} is published`,
    );
  return expected !== undefined;
}

/** A URL without the password or signed query that a mirror's address may hold. */
export function withoutSecrets(url: string): string {
  return url.replace(/\/\/[^/]*@/, '//').replace(/\?.*/, '');
}

async function request(url: string, signal: AbortSignal, mayBeAbsent = false): Promise<Response> {
  const { EnvHttpProxyAgent, fetch } = (await import('undici')).default;
  let response: Response;
  try {
    response = await fetch(url, { signal, dispatcher: new EnvHttpProxyAgent({ pipelining: 0 }) });
  } catch (error) {
    throw new ClusterError(
      `cannot fetch ${withoutSecrets(url)} (${codeOf((error as Error).cause) ?? (error as Error).name})`,
      { cause: error },
    );
  }
  if (!response.ok) await response.body?.cancel();
  if (!response.ok && !mayBeAbsent)
    throw new ClusterError(`${withoutSecrets(url)} answered ${response.status}`);
  return response;
}

/** `fetch` holds its signal only weakly once the reply has begun, so the body needs the signal again. */
async function read<T>(
  url: string,
  { body }: Response,
  signal: AbortSignal,
  consume: (chunks: AsyncIterable<Buffer>) => Promise<T>,
): Promise<T> {
  try {
    return await consume(body ? Readable.fromWeb(body, { signal }) : Readable.from([]));
  } catch (error) {
    throw new ClusterError(`${withoutSecrets(url)} was cut off: ${messageOf(error)}`, { cause: error });
  }
}

/** A sums file holds one bare sum, or lines of a sum and a file name. */
function findSum(sums: string, name: string): string | undefined {
  const lines = [...sums.matchAll(/^([0-9a-f]{64})(?:[ \t]+\*?(\S+))?/gim)];
  return lines.find(([, , file]) => file === undefined || basename(file) === name)?.[1]?.toLowerCase();
}
