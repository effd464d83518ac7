import { homedir } from 'node:os';
import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { execa } from 'execa';
import { expect } from 'vitest';
import { inProject } from './files.js';

export const BIN = inProject('dist/bin/fake-nodes.js');

const words = (args) => (typeof args === 'string' ? args.split(' ') : args);

/** Runs the built CLI. Arguments are a list, or text to split at spaces. */
export function fakeNodes(args, options = {}) {
  return execa(process.execPath, [BIN, ...words(args)], { reject: false, cwd: homedir(), ...options });
}

/**
 * As `fakeNodes`, but within this process, which is many times cheaper. What needs variables or standard input still
 * gets a process, and with BUILT_CLI=1 everything does.
 */
export async function command(args, { kubeconfig, ...options } = {}) {
  if (process.env.BUILT_CLI || (!kubeconfig && (options.env || options.input)))
    return fakeNodes(args, options);
  return commandInProcess(args, { FAKE_NODES_KUBECONFIG: kubeconfig });
}

export async function commandInProcess(args, env = {}) {
  const { runCli } = await import('../../src/cli/cli.js');
  const [stdin, stdout, stderr] = [new PassThrough(), new PassThrough(), new PassThrough()];
  const texts = Promise.all([stdout, stderr].map(async (stream) => (await text(stream)).replace(/\n$/, '')));

  const exitCode = await runCli({ argv: ['node', BIN, ...words(args)], env, stdin, stdout, stderr, on() {} });
  for (const stream of [stdout, stderr]) stream.end();
  return { exitCode, stdout: (await texts)[0], stderr: (await texts)[1] };
}

/** The output of a run that must succeed. */
export async function output(args, options = {}) {
  const { exitCode, stdout, stderr } = await command(args, options);
  expect(exitCode, stderr).toBe(0);
  return stdout;
}

export async function json(args, options = {}) {
  return JSON.parse(await output([...words(args), '-o', 'json'], options));
}

/** The JSON output, exit code and messages of a run that may fail. */
export async function outcome(args, options = {}) {
  const { exitCode, stdout, stderr } = await command([...words(args), '-o', 'json'], options);
  return { ...(stdout && JSON.parse(stdout)), exitCode, stderr };
}

export async function kubectl(args, options = {}) {
  return (await execa('kubectl', words(args), { cwd: homedir(), ...options })).stdout;
}

/** Resolves when the process has written something that matches to standard error. */
export function said(child, pattern) {
  let heard = '';
  return new Promise((resolve, reject) => {
    child.stderr.on('data', (chunk) => pattern.test((heard += chunk)) && resolve(heard));
    child.on('close', () => reject(new Error(`it ended without saying ${pattern}: ${heard}`)));
  });
}
