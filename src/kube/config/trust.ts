import { readdirSync, readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { delimiter, join } from 'node:path';
import { checkServerIdentity, type ConnectionOptions, rootCertificates } from 'node:tls';

/** Where Linux systems keep their bundle. Like Go, we take the first that is there. */
const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];

/** For a kubeconfig that names no authority. kubectl then trusts the system's, of which Node by itself knows nothing. */
export function systemAuthorities(
  { SSL_CERT_FILE, SSL_CERT_DIR, NODE_EXTRA_CA_CERTS } = process.env,
): string[] {
  const [bundle] = (SSL_CERT_FILE ? [SSL_CERT_FILE] : SYSTEM_BUNDLES).flatMap(readIfThere);
  const inFolders = (SSL_CERT_DIR?.split(delimiter) ?? []).flatMap((folder) =>
    orNone(() => readdirSync(folder)).map((name) => join(folder, name)),
  );
  return [
    ...rootCertificates,
    bundle ?? [],
    ...[...inFolders, NODE_EXTRA_CA_CERTS ?? []].flat().map(readIfThere),
  ].flat();
}

/** Holds the server's certificate to this name. TLS cannot send an IP address as the name that is asked for. */
export function expecting(name: string | undefined): ConnectionOptions {
  return name && isIP(name)
    ? { checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate) }
    : { servername: name };
}

function readIfThere(file: string): string[] {
  return orNone(() => [readFileSync(file, 'utf8')]);
}

function orNone(read: () => string[]): string[] {
  try {
    return read();
  } catch {
    return [];
  }
}
