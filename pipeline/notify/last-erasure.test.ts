import { expect, test } from 'vitest';
import { readAll } from '../../test/contract/log-fixture.ts';
import { startDriver } from '../../test/driver.ts';
import { CENTER, circle } from '../../test/scenario.ts';
import { geofence } from '../../topologies/geofence.ts';
import { decodePacked } from '../stream/messages.ts';
import { Intake } from './intake.ts';

test.for(['reads', 'writes'])(
  'a worker that froze before it %s records no delivery of a vehicle that was erased meanwhile',
  async (step) => {
    const driver = await startDriver({ workers: [geofence] });
    const { context } = driver;
    const { log, store } = context.runtime;
    await driver.put(
      '/v1/fences/f',
      circle({ rule: 'keep-out', notify: [{ webhook: 'https://hooks.test/f' }] }),
    );
    await driver.post('/v1/positions', { vehicleId: 'erased', ...CENTER });
    await driver.advance();
    const alerts = (await readAll(log, 'events')).map(decodePacked).find(({ kind }) => kind === 'alerts');
    const place = { offset: alerts.offset, timeMs: alerts.timeMs };
    const [frozen, successor] = [await Intake.open(context, 0), await Intake.open(context, 0)];
    await frozen.addAlerts(alerts.unpack(), place);
    async function takeOver() {
      await successor.addAlerts(alerts.unpack(), place);
      await successor.flush();
      expect(await driver.all('/v1/deliveries')).toMatchObject([{ status: 'pending' }]);
      await successor.erase({ vehicleId: 'erased' }, { ...place, offset: place.offset + 1 });
    }

    if (step === 'reads') await takeOver();
    else {
      const write = store.write.bind(store);
      store.write = async (changes) => {
        store.write = write;
        await takeOver();
        return write(changes);
      };
    }
    await frozen.flush();
    expect(await driver.all('/v1/deliveries')).toEqual([]);

    await successor.addAlerts(alerts.unpack(), { ...place, offset: place.offset + 2 });
    await successor.flush();
    expect(await driver.all('/v1/deliveries')).toMatchObject([{ vehicleId: 'erased' }]);
  },
);
