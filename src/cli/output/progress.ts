import { Presets, SingleBar } from 'cli-progress';
import prettyMs from 'pretty-ms';
import { formatCount } from '../../message.js';
import type { Progress } from '../../write/engine/writer.js';
import { printable, type Terminal } from './terminal.js';

const PLAIN_INTERVAL_MS = 5000;
const BAR_INTERVAL_MS = 100;
const BAR_STYLE = { format: '{bar} {text}', barsize: 24, clearOnComplete: true, linewrap: true };

/** Shows a bar on a terminal and an occasional line elsewhere, until `work` ends or stops it. */
export async function withProgress<T>(
  terminal: Terminal,
  work: (display: { onProgress: (progress: Progress) => void; stop: () => void }) => Promise<T>,
): Promise<T> {
  const { stderr } = terminal.host;
  const bar = stderr.isTTY
    ? new SingleBar({ stream: stderr, ...BAR_STYLE }, Presets.shades_classic)
    : undefined;
  let latest: Progress | undefined;
  let firstWrite: number | undefined;
  let writes = 0;

  let timer: NodeJS.Timeout | undefined;

  const show = (): void => {
    if (!latest || firstWrite === undefined) return;
    const { done, total, result } = latest;
    const perSecond = (1000 * writes) / (performance.now() - firstWrite);
    const left = prettyMs(Math.max(1000, (1000 * (total - done)) / perSecond), { secondsDecimalDigits: 0 });
    const pace = done < total ? `${formatCount(perSecond)}/s  ${left} left` : 'finishing';
    const text = `${formatCount(done)}/${formatCount(total)}  ${result.kind}  ${pace}`;
    if (!bar) terminal.say(text);
    else if (!bar.isActive) bar.start(total, done, { text });
    else {
      bar.setTotal(total);
      bar.update(done, { text });
    }
  };

  const onProgress = (progress: Progress): void => {
    latest = progress;
    if (progress.result.latencyMs === undefined) return;
    firstWrite ??= performance.now() - progress.result.latencyMs;
    timer ??= setInterval(show, bar ? BAR_INTERVAL_MS : PLAIN_INTERVAL_MS);
    writes++;
  };
  const stop = (): void => {
    clearInterval(timer);
    bar?.stop();
  };
  return work({ onProgress, stop }).finally(stop);
}

/** A line that is rewritten in place on a terminal, and repeated now and then elsewhere. */
export function statusLine(terminal: Terminal): { show: (text: string) => void; clear: () => void } {
  const { stderr } = terminal.host;
  let lastSaid: number | undefined;
  const show = (text: string): void => {
    // A line that wrapped could not be rewritten.
    if (stderr.isTTY) stderr.write(`\r\x1b[K${printable(text).slice(0, (stderr.columns || 80) - 1)}`);
    else if (text !== '' && performance.now() - (lastSaid ??= performance.now()) >= PLAIN_INTERVAL_MS) {
      lastSaid = performance.now();
      terminal.say(printable(text));
    }
  };
  return { show, clear: () => show('') };
}
