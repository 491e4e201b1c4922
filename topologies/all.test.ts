import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { fenceEntry, writeEntry } from '../pipeline/fences/catalogue-records.ts';
import { markEdits } from '../pipeline/fences/edit-catalogue.ts';
import { readFence } from '../pipeline/fences/read-fence.ts';
import { BARRIERS } from '../pipeline/stream/barriers.ts';
import { STAGES } from '../pipeline/stream/stages.ts';
import { readAll } from '../test/contract/log-fixture.ts';
import { startDriver } from '../test/driver.ts';
import { startWebhookReceiver } from '../test/receivers/webhook.ts';
import { CENTER, circle, place } from '../test/scenario.ts';
import { TOPOLOGIES } from './all.ts';
import { geofence } from './geofence.ts';

const typesOf = async (driver) => (await driver.all('/v1/alerts')).map(({ type }) => type);

test('every stage has a worker, which stands after all that feed it', () => {
  expect(TOPOLOGIES.map(({ name }) => name).sort()).toEqual(
    Object.values(STAGES)
      .map(({ name }) => name)
      .sort(),
  );
  const fedLate = TOPOLOGIES.flatMap((reader, place) =>
    TOPOLOGIES.slice(place + 1)
      // What a worker writes to its own source only wakes it.
      .filter(({ source, outputs }) => source !== reader.source && outputs.includes(reader.source))
      // One that waits for the reader to finish what it sent counts that as its own lag.
      .filter(
        ({ barriers }) => !barriers.some((stages) => stages.length === 1 && stages[0].name === reader.name),
      )
      .map(({ name }) => `${name} feeds ${reader.name}`),
  );
  expect(fedLate).toEqual([]);
});

test('no two workers can wait for each other', () => {
  const awaitedBy = (name) =>
    TOPOLOGIES.find((worker) => worker.name === name)
      .barriers.flat()
      .map((stage) => stage.name);
  for (const { name } of TOPOLOGIES) {
    const awaited = new Set(awaitedBy(name));
    for (const other of awaited) for (const next of awaitedBy(other)) awaited.add(next);
    expect(awaited).not.toContain(name);
  }
});

test('the architecture page shows every stage and every barrier', () => {
  const page = readFileSync(new URL('../docs/architecture.md', import.meta.url), 'utf8');
  for (const name of [...TOPOLOGIES.map((worker) => worker.name), ...Object.keys(BARRIERS)])
    expect(page).toContain(`\`${name}\``);
});

test('timers fire at their deadlines, across a restart, and a webhook is tried for a day', async () => {
  const hooks = await startWebhookReceiver();
  onTestFinished(() => hooks.stop());
  hooks.answer = () => ({ status: 503 });
  const driver = await startDriver({ options: { webhookAllow: hooks.variables.FENCELINE_WEBHOOK_ALLOW } });
  const notify = [{ webhook: hooks.url, types: ['dwell'] }];
  await driver.put('/v1/fences/f', circle({ dwellSeconds: 3600, silentSeconds: 7200, notify }));
  await driver.post('/v1/positions', { vehicleId: 'van', ...CENTER });
  await driver.advance(3599);
  expect(await typesOf(driver)).toEqual(['enter']);
  await driver.restart(geofence);
  await driver.advance(1);
  expect(await typesOf(driver)).toEqual(['enter', 'dwell']);
  await driver.advance(23 * 3600);
  expect(await typesOf(driver)).toEqual(['enter', 'dwell', 'silent']);
  expect(await driver.all('/v1/deliveries')).toMatchObject([{ status: 'pending', attemptCount: 2 }]);
  await driver.advance(3600);
  expect(await driver.all('/v1/deliveries')).toMatchObject([{ status: 'failed' }]);
});

test('a worker that was down judges each position by the fences of its time', async () => {
  const driver = await startDriver();
  const { log } = driver.context.runtime;
  const drive = (seconds, meters) =>
    driver.post('/v1/positions', {
      vehicleId: 'car',
      timestamp: Date.now() + (seconds - 100) * 1000,
      ...place(meters),
    });
  await drive(0, 9000);
  await driver.advance();
  await driver.restart(geofence, async () => {
    await drive(10, 5000);
    await drive(20, 0);
    // The API would first wait a while for the worker.
    await log.append([writeEntry(fenceEntry(readFence(circle({ rule: 'keep-in' }), { timeZone: 'UTC' })))]);
    await markEdits(driver.context);
    await drive(30, 4000);
  });
  await driver.advance();
  expect(await driver.all('/v1/alerts')).toMatchObject([{ type: 'breach', distanceMeters: 4000 }]);
});

test('the workers for users of Kafka run in the driver too', async () => {
  const driver = await startDriver({ workers: TOPOLOGIES });
  const { log } = driver.context.runtime;
  const produce = async (topic, ...values) => {
    await log.append(values.map((value) => ({ topic, value: JSON.stringify(value) })));
    await vi.waitFor(async () => expect((await driver.get('/v1/status')).lag).toBe(0), { timeout: 30_000 });
  };
  await produce(
    'telemetry',
    { vehicleId: 'bike', ...CENTER, timestamp: Date.now() - 60_000, available: true },
    {},
  );
  await produce('fences', { vehicleId: 'bike', distance: 100 }, {});
  await produce('orders', { orderId: 'o-1', ...CENTER }, {});
  await produce('telemetry', { vehicleId: 'bike', ...place(500) });
  const valuesOf = async (topic) =>
    (await readAll(log, topic)).map(({ value }) => JSON.parse(Buffer.from(value)));
  expect(await valuesOf('alerts')).toMatchObject([{ type: 'breach', fenceId: 'tether:bike' }]);
  expect(await driver.get('/v1/orders/o-1')).toMatchObject({ vehicleId: 'bike' });
  expect(await driver.all('/v1/rejected')).toHaveLength(3);
  await driver.delete('/v1/vehicles/bike');
  expect(await driver.all('/v1/positions')).toEqual([]);
});
