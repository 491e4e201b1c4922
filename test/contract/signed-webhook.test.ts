import { expect, test } from 'vitest';
import { startDriver } from '../driver.ts';
import { circle } from '../scenario.ts';

test('a save warns when a signed webhook gets a new URL and no secret', async () => {
  const driver = await startDriver();
  const save = async (destination) =>
    (await driver.put('/v1/fences/f', circle({ notify: [destination] }))).warnings ?? [];
  expect(await save({ webhook: 'https://example.com/a', secret: 'whsec_c2VjcmV0' })).toEqual([]);
  expect(await save({ webhook: 'https://example.com/a' })).toEqual([]);
  expect(await save({ webhook: 'https://example.com/b' })).toEqual([expect.stringContaining('unsigned')]);
});
