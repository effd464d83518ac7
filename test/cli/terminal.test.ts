import { PassThrough } from 'node:stream';
import { WriteStream } from 'node:tty';
import { afterEach, expect, test, vi } from 'vitest';
import { statusLine, withProgress } from '../../src/cli/output/progress.js';
import { Terminal } from '../../src/cli/output/terminal.js';

function terminalOf(isTTY) {
  const { hasColors, getColorDepth } = WriteStream.prototype;
  const stream = () => Object.assign(new PassThrough(), { isTTY, columns: 100, hasColors, getColorDepth });
  const streams = { stdin: stream(), stdout: stream(), stderr: stream(), on() {} };
  let shown = '';
  streams.stderr.write = (text) => Boolean((shown += text));
  return { terminal: new Terminal(streams), streams, shown: () => shown };
}

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

test.each([
  [true, 1000, /█+░+ 500\/1,000 {2}Node {2}\d+\/s {2}\d+s left/],
  [false, 500, /^500\/500 {2}Node {2}finishing\n$/],
  [false, 1000, /^500\/1,000 {2}Node {2}100\/s {2}5s left\n$/],
])('progress, with a terminal: %s, of %i', async (isTTY, total, pattern) => {
  vi.useFakeTimers();
  const { terminal, shown } = terminalOf(isTTY);
  await withProgress(terminal, async ({ onProgress }) => {
    for (let done = 1; done <= 500; done++)
      onProgress({ done, total, result: { kind: 'Node', latencyMs: 0 } });
    await vi.advanceTimersByTimeAsync(5000);
  });
  expect(shown()).toMatch(pattern);
});

test('the time before the work begins brings no line of progress nearer', async () => {
  vi.useFakeTimers();
  const { terminal, shown } = terminalOf(false);
  const line = statusLine(terminal);
  await withProgress(terminal, async ({ onProgress }) => {
    await vi.advanceTimersByTimeAsync(9900);
    onProgress({ done: 1, total: 9, result: { kind: 'Node', latencyMs: 0 } });
    line.show('begun');
    await vi.advanceTimersByTimeAsync(200);
  });
  expect(shown()).toBe('');
});

test("NO_COLOR is honoured, and a server's control characters never reach the terminal", () => {
  vi.stubEnv('FORCE_COLOR', undefined);
  vi.stubEnv('NO_COLOR', '1');
  const { terminal, shown } = terminalOf(true);
  terminal.error('a\x1b[31mb');
  expect(shown()).toBe('\r\x1b[Kerror: a?[31mb\n');
});

test('only a yes at a terminal confirms', async () => {
  for (const [isTTY, answer, isConfirmed] of [
    [true, 'y\n', true],
    [true, '\n', false],
    [false, 'y\n', false],
  ]) {
    const { terminal, streams } = terminalOf(isTTY);
    streams.stdin.write(answer);
    expect(await terminal.confirm('Go on?')).toBe(isConfirmed);
  }
});
