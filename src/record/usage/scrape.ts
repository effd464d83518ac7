import { objectPath, PODS } from '../../api/resource.js';
import type { ScrapeTarget } from '../../config/controller-schema.js';
import { ClusterError, expected } from '../../errors.js';
import { send, withoutRetries } from '../../kube/http/client.js';
import { Connection } from '../../kube/http/connection.js';
import { type Warn, warningOnce } from '../../message.js';
import { httpGet } from './http-get.js';
import { MeasuredProcess } from './measured-process.js';
import { parseSamples, type Sample } from './prometheus-text.js';
import { ScrapedMetrics } from './scraped-metrics.js';

const SCRAPE_MS = 1000;

/** Reads a program's Prometheus metrics. Any failure is a `ClusterError`. */
export async function scrape(connection: Connection, target: ScrapeTarget): Promise<Sample[]> {
  const samples = parseSamples((await fetchMetrics(connection, target)).toString());
  if (samples) return samples;
  throw new ClusterError("the reply is not in Prometheus' text format");
}

/** Has the metrics of a process scraped. With `givesUsage`, they also tell its memory, CPU time and restarts. */
export function addScraping(
  measured: MeasuredProcess,
  read: () => Promise<Sample[] | undefined>,
  { givesUsage, onWarning }: { givesUsage: boolean; onWarning?: Warn },
): void {
  const metrics = (measured.metrics = new ScrapedMetrics());
  const warn = warningOnce(onWarning);
  const sample = async (isThorough: boolean): Promise<void> => {
    let failure: string | undefined;
    const samples = await read().catch((error: unknown) => {
      failure = expected(error, ClusterError).message;
      if (isThorough)
        warn(`cannot read the metrics of ${measured.name}, so some of its figures are too low: ${failure}`);
    });
    if (!samples) metrics.noteFailure();
    const { hasRestarted, values } = samples ? metrics.add(samples) : {};
    if (!givesUsage) return;
    measured.scrapeFailure = failure;
    if (hasRestarted) measured.usage.noteRestart();
    measured.usage.note(
      values?.get('process_resident_memory_bytes'),
      values?.get('process_cpu_seconds_total'),
    );
  };
  measured.addSampler({ intervalMs: SCRAPE_MS, sample });
}

async function fetchMetrics(connection: Connection, target: ScrapeTarget): Promise<Buffer> {
  if ('url' in target) return httpGet(target.url);
  const { namespace, pod, port } = target;
  const path = `${objectPath(PODS, { name: pod, namespace })}:${port}/proxy/metrics`;
  return Buffer.concat(
    (await send(withoutRetries(connection), { method: 'GET', path, accept: 'text/plain, */*' })).chunks,
  );
}
