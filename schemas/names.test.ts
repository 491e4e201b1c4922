import { expect, it } from 'vitest';
import { fenceDisplayName } from './names.ts';

it.each([
  ['depot', 'Depot', 'Depot'],
  ['depot', 'depot', 'depot'],
  ['tether:van-1', 'Home', 'Home'],
  ['tether:van-1', 'tether:van-1', 'Tether of Blue van'],
  ['tether:a:b', 'tether:a:b', 'Tether of a:b'],
  ['tether:', 'tether:', 'tether:'],
])('the fence %s, named %s, is shown as %s', (id, name, expected) => {
  expect(fenceDisplayName({ id, name }, (vehicleId) => ({ 'van-1': 'Blue van' })[vehicleId])).toBe(expected);
});
