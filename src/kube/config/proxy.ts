import { isIP } from 'node:net';
import { isRange, contains, parseRange } from '../../api/addresses.js';
import { InputError } from '../../errors.js';
import type { Target } from './kubeconfig.js';

/** The proxy that kubectl would use. */
export function proxyFor(
  { server, cluster }: Pick<Target, 'server' | 'cluster'>,
  env = process.env,
): string | undefined {
  if (cluster['proxy-url']) return checkProxy(cluster['proxy-url']);
  const variable = (name: string): string | undefined => [env[name], env[name.toLowerCase()]].find(Boolean);
  const proxy = variable(server.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY');
  const exceptions = variable('NO_PROXY')?.toLowerCase().split(',') ?? [];
  if (!proxy || isLoopback(server) || exceptions.some((entry) => exempts(entry.trim(), server)))
    return undefined;
  return checkProxy(proxy.includes('://') ? proxy : `http://${proxy}`);
}

function checkProxy(proxy: string): string {
  // Both spellings of SOCKS leave the name to the proxy to resolve, as in Go.
  if (/^(https?|socks5h?):/.test(proxy) && URL.canParse(proxy)) return proxy.replace(/^socks5h:/, 'socks5:');
  throw new InputError('the proxy, from proxy-url or HTTPS_PROXY, is not an http, https or socks5 URL');
}

function isLoopback(url: URL): boolean {
  return /^(localhost|127(\.\d+){3}|::1)$/.test(hostOf(url));
}

/** The host without the brackets that a URL puts around an IPv6 address. */
function hostOf({ hostname }: URL): string {
  return hostname.replace(/^\[|\]$/g, '');
}

/** Go's reading of NO_PROXY, which takes ranges and subdomains where Node's libraries do not. */
function exempts(entry: string, server: URL): boolean {
  const host = hostOf(server);
  if (entry === '*' || entry === host) return true;
  if (entry.includes('/')) return isRange(entry) && contains(parseRange(entry), host);
  const [, name = '', port] = /^\*?\[?(.*?)\]?(?::(\d+))?$/.exec(entry) ?? [];
  if (name === '' || (port && port !== (server.port || (server.protocol === 'https:' ? '443' : '80'))))
    return false;
  return host === name || (!isIP(host) && host.endsWith(name.startsWith('.') ? name : `.${name}`));
}
