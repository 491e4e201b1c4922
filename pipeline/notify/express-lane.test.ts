import { expect, it, vi } from 'vitest';
import { startDriver } from '../../test/driver.ts';
import { CENTER, circle } from '../../test/scenario.ts';

it("records another owner's delivery while a burst is held up, and each delivery once", async () => {
  const driver = await startDriver({ options: { logLevel: 'silent' } });
  const vans = Array.from({ length: 600 }, (_, number) => `van-${number}`);
  await driver.post('/v1/vehicles', [
    ...vans.map((vehicleId) => ({ vehicleId, owner: 'heavy' })),
    { vehicleId: 'car', owner: 'light' },
  ]);
  for (const owner of ['heavy', 'light'])
    await driver.post(
      `/v1/fences?owner=${owner}`,
      circle({ rule: 'keep-out', notify: [{ sms: '+15125550100' }] }),
    );
  const { store } = driver.context.runtime;
  const write = store.write.bind(store);
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  let isHeld = false;
  store.write = async (changes) => {
    // The stage has passed the deliveries that the lane would take too.
    if (changes.some(({ value }) => value?.includes('"van-599"'))) {
      isHeld = true;
      await released;
    }
    return write(changes);
  };

  await driver.post(
    '/v1/positions',
    vans.map((vehicleId) => ({ vehicleId, ...CENTER })),
  );
  await vi.waitFor(() => expect(isHeld).toBe(true), { timeout: 30_000 });
  await driver.post('/v1/positions', { vehicleId: 'car', ...CENTER });
  await vi
    .waitFor(async () => expect(await driver.all('/v1/deliveries?owner=light')).toHaveLength(1), {
      timeout: 30_000,
    })
    .finally(release);
  await driver.advance();
  expect((await driver.all('/v1/deliveries')).map(({ vehicleId }) => vehicleId).sort()).toEqual(
    ['car', ...vans].sort(),
  );
});
