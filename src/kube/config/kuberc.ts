// kubectl's preferences may limit the credential plugins that it runs. We run none that it would refuse.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import which from 'which';
import * as z from 'zod';
import { fieldsOf } from '../../maps.js';
import { readDocuments } from '../../yaml/document.js';
import { oneOf } from '../../yaml/scalars.js';
import { scalar, text, validate } from '../../yaml/schema.js';

const policySchema = z.object({
  credentialPluginPolicy: scalar(oneOf(['', 'AllowAll', 'DenyAll', 'Allowlist'])).optional(),
  // kubectl 1.35 calls the field `name`.
  credentialPluginAllowlist: z.array(z.object({ command: text, name: text }).partial()).default([]),
});

/** The path of the kuberc that forbids this plugin, if one does. */
export async function kubercForbidding(command: string): Promise<string | undefined> {
  const { KUBERC: named, KUBECTL_KUBERC: gate } = process.env;
  const file = named || join(homedir(), '.kube', 'kuberc');
  if (named === 'off' || gate?.toLowerCase() === 'false' || !(named || existsSync(file))) return undefined;
  const document = (await readDocuments(file)).find(({ data }) => fieldsOf(data).kind === 'Preference');
  if (!document) return undefined;

  const { credentialPluginPolicy: policy, credentialPluginAllowlist: entries } = validate(
    policySchema,
    document,
  );
  // A list beside any other policy is a mistake, at which kubectl runs nothing.
  const isAllowed =
    policy === 'Allowlist'
      ? entries.some((entry) => isSameProgram(entry.command ?? entry.name ?? '', command))
      : policy !== 'DenyAll' && entries.length === 0;
  return isAllowed ? undefined : file;
}

function isSameProgram(entry: string, command: string): boolean {
  const [listed, asked] = [entry, command].map((program) => which.sync(program, { nothrow: true }));
  return entry === command || (asked !== null && listed === asked && basename(entry) === basename(command));
}
