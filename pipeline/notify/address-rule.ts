import { BlockList, isIP } from 'node:net';

// IANA's special-purpose ranges that are not globally reachable, and multicast.
const CLOSED_IPV4: [string, number][] = [
  ['0.0.0.0', 8],
  ['10.0.0.0', 8],
  ['100.64.0.0', 10],
  ['127.0.0.0', 8],
  ['169.254.0.0', 16],
  ['172.16.0.0', 12],
  ['192.0.0.0', 24],
  ['192.0.2.0', 24],
  ['192.88.99.0', 24],
  ['192.168.0.0', 16],
  ['198.18.0.0', 15],
  ['198.51.100.0', 24],
  ['203.0.113.0', 24],
  ['224.0.0.0', 3],
];
const CLOSED_IPV6: [string, number][] = [
  ['2001::', 23],
  ['2001:db8::', 32],
  ['2002::', 16],
  ['3fff::', 20],
];
/** A gateway turns an address under this prefix into the IPv4 address in its last 32 bits. */
const NAT64 = '64:ff9b::';

const globalIpv6 = new BlockList();
globalIpv6.addSubnet('2000::', 3, 'ipv6');
globalIpv6.addSubnet(NAT64, 96, 'ipv6');

const closed = new BlockList();
for (const [network, bits] of CLOSED_IPV6) closed.addSubnet(network, bits, 'ipv6');
for (const [network, bits] of CLOSED_IPV4) {
  closed.addSubnet(network, bits, 'ipv4');
  closed.addSubnet(NAT64 + network, 96 + bits, 'ipv6');
}

/** Whether a webhook may connect to `address`, to which its URL's `hostname` resolved. */
export type AddressRule = (hostname: string, address: string, port: number) => boolean;

/** Public addresses pass. So does each entry of `allow`: a range, or a host or address with an optional port. */
export function addressRule(allow: readonly string[]): AddressRule {
  const allowances = allow.map(readAllowance);
  return (hostname, address, port) =>
    isPublic(address) || allowances.some((allows) => allows(plainName(hostname), address, port));
}

function isPublic(address: string): boolean {
  if (isIP(address) === 0 || closed.check(address, familyOf(address))) return false;
  return isIP(address) === 4 || globalIpv6.check(address, 'ipv6');
}

function readAllowance(entry: string): AddressRule {
  const form = isIP(entry) === 6 ? /^(?<host>.+)$/ : /^(?<host>[^/]+?)(?:\/(?<bits>\d+)|:(?<port>\d+))?$/;
  const { host = '', bits, port } = form.exec(entry)?.groups ?? {};
  const name = plainName(host);
  const widest = isIP(name) === 4 ? 32 : 128;
  const isUsable = isIP(name) ? Number(bits ?? widest) <= widest : !bits && /^[\w.-]+$/.test(name);
  if (!isUsable) {
    const wanted = 'host names, addresses and ranges, such as hooks.internal,127.0.0.1:9000,10.0.0.0/8';
    throw new Error(`FENCELINE_WEBHOOK_ALLOW must list ${wanted}.`);
  }
  const range = new BlockList();
  if (isIP(name)) range.addSubnet(name, Number(bits ?? widest), familyOf(name));
  return (hostname, address, dialled) =>
    (port === undefined || Number(port) === dialled) &&
    (isIP(name) ? range.check(address, familyOf(address)) : hostname === name);
}

/** Without an IPv6 address's brackets, or a name's final dot. */
export function plainName(hostname: string): string {
  return hostname.toLowerCase().replace(/^\[|[\].]$/g, '');
}

export function dialledPort({ protocol, port }: { protocol: string; port: string }): number {
  return Number(port) || (protocol === 'https:' ? 443 : 80);
}

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIP(address) === 6 ? 'ipv6' : 'ipv4';
}
