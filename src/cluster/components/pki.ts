import 'reflect-metadata';
import { KeyObject, webcrypto } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as x509 from '@peculiar/x509';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const DAY_MS = 24 * 3600 * 1000;

/**
 * Makes a new authority, and from it `server` for the components, `admin` for their clients, and a key pair
 * for service accounts. Only the owner can read them. `server` is valid on loopback, and for these hosts.
 */
export async function createPki(folder: string, hosts: string[]): Promise<void> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const save = (name: string, text: string | Buffer): Promise<void> =>
    writeFile(join(folder, name), text, { mode: 0o600 });
  const newKeys = async (name: string): Promise<webcrypto.CryptoKeyPair> => {
    const keys = await webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
    await save(`${name}.key`, KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }));
    return keys;
  };

  const authority = await newKeys('ca');
  const issue = async (name: string, subject: string, extensions: x509.Extension[]): Promise<void> => {
    const certificate = await x509.X509CertificateGenerator.create({
      subject,
      extensions,
      issuer: 'CN=fake-nodes-ca',
      publicKey: (name === 'ca' ? authority : await newKeys(name)).publicKey,
      signingKey: authority.privateKey,
      signingAlgorithm: ALGORITHM,
      notBefore: new Date(Date.now() - DAY_MS),
      notAfter: new Date(Date.now() + 3650 * DAY_MS),
    });
    await save(`${name}.crt`, `${certificate.toString('pem')}\n`);
  };

  const { serverAuth, clientAuth } = x509.ExtendedKeyUsage;
  await issue('ca', 'CN=fake-nodes-ca', [
    new x509.BasicConstraintsExtension(true, 0, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
  ]);
  // etcd connects to itself with its server certificate.
  await issue('server', 'CN=fake-nodes-server', [
    new x509.ExtendedKeyUsageExtension([serverAuth, clientAuth]),
    new x509.SubjectAlternativeNameExtension([
      { type: 'ip', value: '127.0.0.1' },
      ...['localhost', ...hosts].map((value) => ({ type: 'dns' as const, value })),
    ]),
  ]);
  await issue('admin', 'CN=fake-nodes-admin, O=system:masters', [
    new x509.ExtendedKeyUsageExtension([clientAuth]),
  ]);
  const { publicKey } = await newKeys('service-account');
  await save('service-account.pub', KeyObject.from(publicKey).export({ type: 'spki', format: 'pem' }));
}
