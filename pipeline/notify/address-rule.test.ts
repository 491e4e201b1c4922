import fc from 'fast-check';
import { expect, it } from 'vitest';
import { addressRule } from './address-rule.ts';

const byDefault = (address) => addressRule([])('hooks.example.com', address, 443);

it.each(
  `0.0.0.0 10.1.2.3 100.64.0.1 100.127.255.255 127.0.0.1 127.255.255.254 169.254.1.1 172.16.0.0 172.31.255.255
   192.0.0.8 192.168.1.1 198.19.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:127.0.0.1
   ::ffff:a00:1 fc00::1 fd12::1 fe80::1 fe80::1%eth0 fec0::1 ff02::1 64:ff9b::7f00:1 64:ff9b:1::1 2002:7f00:1::
   2001::1 2001:db8::1 nonsense`.split(/\s+/),
)('refuses %s', (address) => expect(byDefault(address)).toBe(false));

it.each(
  '1.1.1.1 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 223.255.255.255 2606:4700::1 64:ff9b::101:101'.split(
    ' ',
  ),
)('allows %s', (address) => expect(byDefault(address)).toBe(true));

it.each([
  ['hooks.internal', 'hooks.internal', '10.0.0.5', 80, true],
  ['Hooks.Internal', 'hooks.internal.', '10.0.0.5', 80, true],
  ['hooks.internal', 'other.hooks.internal', '10.0.0.5', 80, false],
  ['hooks.internal:8080', 'hooks.internal', '10.0.0.5', 8080, true],
  ['hooks.internal:8080', 'hooks.internal', '10.0.0.5', 80, false],
  ['127.0.0.1', 'localhost', '127.0.0.1', 80, true],
  ['127.0.0.1', '127.0.0.2', '127.0.0.2', 80, false],
  ['127.0.0.1', 'localhost', '::1', 80, false],
  ['10.0.0.0/24', 'any.example.com', '10.0.0.255', 80, true],
  ['10.0.0.0/24', 'any.example.com', '10.0.1.0', 80, false],
  ['::1', '::1', '::1', 80, true],
  ['[::1]:9000', '::1', '::1', 9000, true],
  ['fd00::/8', 'any.example.com', 'fd12::1', 80, true],
])('with %s allowed, %s at %s port %d: %s', (entry, hostname, address, port, expected) => {
  expect(addressRule([entry])(hostname, address, port)).toBe(expected);
});

it.each(['http://hooks.internal', '10.0.0.0/33', 'name/8', '*', ''])(
  'names the setting when it holds "%s"',
  (entry) => {
    expect(() => addressRule([entry])).toThrow(/FENCELINE_WEBHOOK_ALLOW/);
  },
);

it('lets no IPv6 spelling reach an IPv4 address that is closed', () => {
  fc.assert(
    fc.property(fc.ipV4(), fc.constantFrom('::', '::ffff:', '64:ff9b::'), (address, prefix) => {
      expect(byDefault(prefix + address) && !byDefault(address)).toBe(false);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
