import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { partitionOf } from '../pipeline/stream/blocks/partitioning.ts';
import { Client } from './client.ts';
import { prepareServer } from './harness.ts';
import { iso } from './scenario.ts';

// A backup of a running server, with sealed history and more still in the log, and what that server answered.
const FIXTURE = join(import.meta.dirname, 'fixtures/format-1');
const { viewerKey, answers } = JSON.parse(readFileSync(`${FIXTURE}.json`, 'utf8'));

test('a folder in format 1 opens whole, and its visits go on', async () => {
  const server = await prepareServer();
  for (const name of readdirSync(FIXTURE)) {
    const bytes = gunzipSync(readFileSync(join(FIXTURE, name)));
    writeFileSync(join(server.environment.FENCELINE_DATA, name.replace(/\.gz$/, '')), bytes);
  }
  await server.start();
  onTestFinished(() => server.remove());
  await server.settle();
  for (const [list, items] of Object.entries(answers)) {
    expect(items.length).toBeGreaterThan(0);
    expect(await server.all(`/v1/${list}`)).toMatchObject(items);
  }
  expect(await new Client(server.url, viewerKey).all('/v1/vehicles')).toMatchObject([{ vehicleId: 'van' }]);

  const away = { latitude: 30.3, longitude: -97.74, timestamp: iso(60) };
  await server.post(
    '/v1/positions',
    ['van', 'car'].map((vehicleId) => ({ vehicleId, ...away })),
  );
  await server.settle();
  const open = answers.visits.find(({ vehicleId, end }) => vehicleId === 'van' && end === null);
  expect((await server.all('/v1/alerts?vehicleId=van')).at(-1)).toMatchObject({
    type: 'exit',
    visitId: open.id,
  });
  // It had been waiting for confirmation.
  expect(await server.all('/v1/alerts?vehicleId=car')).toMatchObject([
    { type: 'breach', timestamp: iso(10) },
  ]);
});

test("a cluster's vehicles stay on their partitions", () => {
  expect(['van', 'car', 'bus-12', '🚚'].map((id) => partitionOf(id, 1000))).toEqual([275, 145, 108, 171]);
});
