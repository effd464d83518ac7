// @peculiar/x509 needs this to be loaded first.
import 'reflect-metadata';

import * as x509 from '@peculiar/x509';
import { KeyObject, webcrypto } from 'node:crypto';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const AUTHORITY = 'CN=fake-nodes-ca';
const DAY_MS = 24 * 3600 * 1000;

/** A certificate and its private key, as PEM. */
export interface KeyPair {
  certificate: string;
  key: string;
}

const { serverAuth, clientAuth } = x509.ExtendedKeyUsage;

/**
 * Makes a new authority, and from it `server` for the components, `admin` for their clients, and a key pair
 * for service accounts. Only the owner can read them. `server` is valid on loopback, and for these hosts.
 */
export async function createPki(folder: string, hosts: string[]): Promise<void> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const save = (name: string, text: string): Promise<void> =>
    writeFile(join(folder, name), text, { mode: 0o600 });
  const savePair = async (name: string, { certificate, key }: KeyPair): Promise<void> => {
    await save(`${name}.key`, key);
    await save(`${name}.crt`, certificate);
  };

  const authority = await newKeys();
  const signer = authority.privateKey;
  const asAuthority = [
    new x509.BasicConstraintsExtension(true, 0, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
  ];
  await savePair('ca', await issue(signer, AUTHORITY, asAuthority, authority));
  // etcd connects to itself with its server certificate.
  await savePair(
    'server',
    await issue(signer, 'CN=fake-nodes-server', asServer([serverAuth, clientAuth], hosts)),
  );
  await savePair('admin', await issue(signer, 'CN=fake-nodes-admin, O=system:masters', asClient()));

  const { privateKey, publicKey } = await newKeys();
  await save('service-account.key', pemOf(privateKey));
  await save('service-account.pub', pemOf(publicKey));
}

/** A certificate by which the API server of this authority knows a user and its groups. */
export async function issueClientCertificate(
  folder: string,
  user: string,
  groups: string[],
): Promise<KeyPair> {
  const subject = [{ CN: [user] }, ...groups.map((group) => ({ O: [group] }))];
  return issue(await signerIn(folder), subject, asClient());
}

/** A certificate for a server on loopback, which cannot be used to log in anywhere. */
export async function issueServerCertificate(folder: string): Promise<KeyPair> {
  return issue(await signerIn(folder), 'CN=fake-nodes-webhook', asServer([serverAuth], []));
}

async function issue(
  signingKey: webcrypto.CryptoKey,
  subject: x509.X509CertificateCreateParamsName,
  extensions: x509.Extension[],
  keys?: webcrypto.CryptoKeyPair,
): Promise<KeyPair> {
  const { publicKey, privateKey } = keys ?? (await newKeys());
  const certificate = await x509.X509CertificateGenerator.create({
    subject,
    extensions,
    issuer: AUTHORITY,
    publicKey,
    signingKey,
    signingAlgorithm: ALGORITHM,
    notBefore: new Date(Date.now() - DAY_MS),
    notAfter: new Date(Date.now() + 3650 * DAY_MS),
  });
  return { certificate: `${certificate.toString('pem')}\n`, key: pemOf(privateKey) };
}

function asClient(): x509.Extension[] {
  return [new x509.ExtendedKeyUsageExtension([clientAuth])];
}

function asServer(usages: x509.ExtendedKeyUsage[], hosts: string[]): x509.Extension[] {
  return [
    new x509.ExtendedKeyUsageExtension(usages),
    new x509.SubjectAlternativeNameExtension([
      { type: 'ip', value: '127.0.0.1' },
      ...['localhost', ...hosts].map((value) => ({ type: 'dns' as const, value })),
    ]),
  ];
}

function newKeys(): Promise<webcrypto.CryptoKeyPair> {
  return webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
}

async function signerIn(folder: string): Promise<webcrypto.CryptoKey> {
  const key = x509.PemConverter.decodeFirst(await readFile(join(folder, 'ca.key'), 'utf8'));
  return webcrypto.subtle.importKey('pkcs8', key, ALGORITHM, false, ['sign']);
}

function pemOf(key: webcrypto.CryptoKey): string {
  return String(
    KeyObject.from(key).export({ type: key.type === 'public' ? 'spki' : 'pkcs8', format: 'pem' }),
  );
}
