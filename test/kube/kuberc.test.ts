import { existsSync, rmSync } from 'node:fs';
import { afterEach, expect, test, vi } from 'vitest';
import { runExecPlugin } from '../../src/kube/config/exec-plugin.js';
import { inHome, save } from '../support/files.js';

afterEach(() => void vi.unstubAllEnvs());

const preference = (credentialPluginPolicy, credentialPluginAllowlist = undefined) => ({
  apiVersion: 'kubectl.config.k8s.io/v1beta1',
  kind: 'Preference',
  credentialPluginPolicy,
  credentialPluginAllowlist,
});

/** Whether the plugin ran. One that does not must be refused for the policy. */
async function runs(command) {
  rmSync(inHome('ran'), { force: true });
  for (const folder of ['bin', 'other'])
    save(`${folder}/login`, `#!/bin/sh\n: > "$HOME/ran"; echo '{"status":{"token":"t"}}'`, 0o755);
  vi.stubEnv('PATH', inHome('bin'));
  await runExecPlugin({ command, args: [], env: [] }, { context: 'prod', cluster: {} }).catch((error) =>
    expect(error.message).toMatch(
      /login of context "prod" is not allowed by the credentialPluginPolicy in .*rc$/,
    ),
  );
  return existsSync(inHome('ran'));
}

test.each([
  [preference(undefined), 'login', true],
  [preference('AllowAll'), 'login', true],
  [preference('DenyAll'), 'login', false],
  [preference('Allowlist'), 'login', false],
  [preference('AllowAll', [{ command: 'other' }]), 'login', false],
  [preference('Allowlist', [{ command: 'login' }]), 'login', true],
  [preference('Allowlist', [{ name: 'login' }]), 'bin/login', true],
  [preference('Allowlist', [{ command: 'login' }]), 'other/login', false],
  [preference('Allowlist', [{ command: 'log' }]), 'login', false],
])('with the kuberc %j, the plugin %s runs: %s', async (kuberc, command, isRun) => {
  save('.kube/kuberc', kuberc);
  expect(await runs(command.includes('/') ? inHome(command) : command)).toBe(isRun);
});

test.each([
  ['KUBERC', 'off', true],
  ['KUBECTL_KUBERC', 'False', true],
  ['KUBERC', 'open.rc', true],
  ['KUBERC', '', false],
])('with %s=%s, a plugin that the default kuberc denies runs: %s', async (variable, value, isRun) => {
  save('.kube/kuberc', preference('DenyAll'));
  save('open.rc', preference('AllowAll'));
  vi.stubEnv(variable, value);
  expect(await runs('login')).toBe(isRun);
});
