import { expect, it } from 'vitest';
import { addressWarning } from './phone-settings.ts';

it.each([
  ['http://localhost:4700', /cannot reach localhost/],
  ['https://[::1]', /cannot reach/],
  ['http://0.0.0.0:4700', /cannot reach/],
  ['http://192.168.1.20:4700', /same network.*unencrypted/],
  ['https://garage.local', /same network\.$/],
  ['https://garage', /same network\.$/],
  ['http://172.32.0.1', /^Without https/],
  ['https://10.example.com', /^$/],
])('warns of %s as it deserves', (address, warning) => {
  expect(addressWarning(new URL(address)) ?? '').toMatch(warning);
});
