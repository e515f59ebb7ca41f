import { BlockList, isIP } from 'node:net';
import { hostOf, isLoopback, portOf } from '../../core/urls.ts';
import { AccessError } from '../failure.ts';

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

function coversName(name: string, host: string): boolean {
  return /^\*?\./.test(name) ? host.endsWith(name.replace('*', '')) : `.${host}`.endsWith(`.${name}`);
}

function coversAddress(network: string, bits: string | undefined, address: string): boolean {
  const most = isIP(network) === 6 ? 128 : 32;
  const prefix = bits === undefined ? most : parseInt(bits, 10);
  if (!isIP(network) || !(prefix >= 0 && prefix <= most)) return false;
  const range = new BlockList();
  range.addSubnet(network, prefix, familyOf(network));
  return range.check(address, familyOf(address));
}

/** Whether one entry of NO_PROXY covers the host. */
function covers(entry: string, host: string, port: number): boolean {
  if (entry === '*') return true;
  const withPort = /^(?:\[(?<ipv6>.+)\]|(?<other>[^:]+)):(?<only>\d+)$/.exec(entry)?.groups;
  if (withPort && Number(withPort.only) !== port) return false;
  const [name = '', bits] = (withPort?.ipv6 ?? withPort?.other ?? entry).split('/');
  return isIP(host) ? coversAddress(name, bits, host) : coversName(name, host);
}

/**
 * The proxy that kubectl would use. undici's EnvHttpProxyAgent chooses differently: it knows no address ranges in
 * NO_PROXY, sends loopback to the proxy, and takes HTTP_PROXY for https.
 */
export function proxyFor(server: string, proxyUrl?: string, env = process.env): string | undefined {
  const variable = (name: string): string => [env[name], env[name.toLowerCase()]].find(Boolean) ?? '';
  const name = server.startsWith('https:') ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const proxy = proxyUrl ?? variable(name);
  if (!proxy) return undefined;
  const host = hostOf(server);
  const exceptions = variable('NO_PROXY').toLowerCase().split(',');
  const direct = isLoopback(host) || exceptions.some((entry) => covers(entry.trim(), host, portOf(server)));
  if (direct && !proxyUrl) return undefined;
  const url = proxy.includes('://') ? proxy.replace(/^socks5h:/, 'socks5:') : `http://${proxy}`;
  if (/^(?:https?|socks5):/i.test(url) && URL.canParse(url)) return url;
  throw new AccessError('failed', `${proxyUrl ? 'proxy-url' : name} is not an http, https or socks5 URL`);
}
