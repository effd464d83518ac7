import { readdirSync, readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { delimiter, join } from 'node:path';
import { checkServerIdentity, type ConnectionOptions, rootCertificates } from 'node:tls';
import { tryOr } from '../../errors.js';

/** Where Linux systems keep their bundle. Like Go, we take the first that is there. */
const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];

/** The system's certificate authorities, which kubectl trusts if a kubeconfig names none. Node does not read them itself. */
export function systemAuthorities(
  { SSL_CERT_FILE, SSL_CERT_DIR, NODE_EXTRA_CA_CERTS } = process.env,
): string[] {
  const [bundle] = (SSL_CERT_FILE ? [SSL_CERT_FILE] : SYSTEM_BUNDLES).flatMap(readIfThere);
  const inFolders = (SSL_CERT_DIR?.split(delimiter) ?? []).flatMap((folder) =>
    tryOr([], () => readdirSync(folder)).map((name) => join(folder, name)),
  );
  return [
    ...rootCertificates,
    bundle ?? [],
    ...[...inFolders, NODE_EXTRA_CA_CERTS ?? []].flat().map(readIfThere),
  ].flat();
}

/** TLS options that require this name in the server's certificate. An IP address cannot be sent as the SNI name. */
export function expecting(name: string | undefined): ConnectionOptions {
  return name && isIP(name)
    ? { checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate) }
    : { servername: name };
}

function readIfThere(file: string): string[] {
  return tryOr([], () => [readFileSync(file, 'utf8')]);
}
