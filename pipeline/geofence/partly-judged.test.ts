import { expect, test } from 'vitest';
import { startDriver } from '../../test/driver.ts';
import { position, positionBlock } from '../../test/history/samples.ts';
import { circle, place, START_MS } from '../../test/scenario.ts';
import { kindOf } from '../stream/blocks/packing.ts';
import { unpackPositions } from '../stream/blocks/position-block.ts';
import { decodePacked } from '../stream/messages.ts';
import { packErasure, packTick } from '../stream/signals.ts';
import { GeofenceMachine } from './geofence-machine.ts';

const [FENCES, BLOCKS, ROUNDS, VEHICLES] = [500, 4, 80, 3];

test('a batch with very many alerts ends early, and goes on after a restart with other blocks in the batch', async () => {
  const server = await startDriver({ workers: [] });
  await server.post(
    '/v1/fences',
    Array.from({ length: FENCES }, (_, number) => circle({ id: `f${number}` })),
  );
  // Each position enters or leaves every fence.
  const values = Array.from({ length: BLOCKS }, (_, block) =>
    positionBlock(
      Array.from({ length: ROUNDS * VEHICLES }, (_, row) => {
        const round = block * ROUNDS + Math.floor(row / VEHICLES);
        const timeMs = START_MS + 100_000 * round;
        return position({
          vehicleId: `v${row % VEHICLES}`,
          timeMs,
          receivedAtMs: timeMs,
          ...place(round % 2 ? 1500 : 0),
        });
      }),
    ),
  );
  const log = [...values, packTick({ timeMs: START_MS, upSinceMs: 0 })].map((value, offset) =>
    decodePacked({ offset, key: null, value, timeMs: 1 }),
  );

  const saved = [];
  const counts = { events: [], tracks: [] };
  for (let offset = 0; offset < log.length; ) {
    const machine = new GeofenceMachine(server.context, 0);
    for (const entries of saved) machine.restore(entries);
    const batch = log.slice(offset, offset + (saved.length % 2 ? 1 : 5));
    const { entries, outputs, resumeAt = offset + batch.length } = machine.decide(batch, START_MS);
    for (const [topic, each] of Object.entries(counts))
      each.push(
        outputs.reduce((sum, output) => sum + (output.topic === topic ? (output.weight ?? 0) : 0), 0),
      );
    saved.push(entries);
    offset = resumeAt;
  }
  const total = (numbers) => numbers.reduce((sum, number) => sum + number);
  expect(Math.max(...counts.events)).toBeLessThanOrEqual(20_000);
  expect(total(counts.tracks)).toBe(BLOCKS * ROUNDS * VEHICLES);
  expect(total(counts.events)).toBe(BLOCKS * ROUNDS * VEHICLES * FENCES);
});

test("a position passes another owner's backlog and a tick, but no erasure, and is judged once", async () => {
  const server = await startDriver({ workers: [] });
  const fleet = Array.from({ length: 100 }, (_, number) => `v${number}`);
  for (const [owner, vehicleIds, fenceCount] of [
    ['heavy', fleet, FENCES],
    ['light', ['car', 'erased'], 1],
  ]) {
    for (const id of vehicleIds) await server.put(`/v1/vehicles/${id}`, { owner });
    const fences = Array.from({ length: fenceCount }, (_, number) => circle({ id: `f${number}` }));
    await server.post(`/v1/fences?owner=${owner}`, fences);
  }
  const arrive = (vehicleIds) =>
    positionBlock(
      vehicleIds.map((vehicleId) =>
        position({ vehicleId, timeMs: START_MS, receivedAtMs: START_MS, ...place(0) }),
      ),
    );
  const log = [
    arrive(fleet),
    packTick({ timeMs: START_MS, upSinceMs: 0 }),
    arrive(['car']),
    packErasure({ vehicleId: 'erased' }),
    arrive(['erased']),
  ].map((value, offset) => decodePacked({ offset, key: null, value, timeMs: 1 }));

  const saved = [];
  const steps = [];
  for (let offset = 0; offset < log.length; ) {
    const machine = new GeofenceMachine(server.context, 0);
    for (const entries of saved) machine.restore(entries);
    const { entries, outputs, resumeAt = log.length } = machine.decide(log.slice(offset), START_MS);
    const tracks = outputs.filter(({ topic, value }) => topic === 'tracks' && kindOf(value) === 'positions');
    steps.push(tracks.flatMap(({ value }) => unpackPositions(value).vehicleIds));
    saved.push(entries);
    offset = resumeAt;
  }
  expect(steps[0]).toContain('car');
  expect(steps[0].length).toBeLessThan(fleet.length / 2);
  expect(steps.flat().at(-1)).toBe('erased');
  expect(steps.flat().sort()).toEqual([...fleet, 'car', 'erased'].sort());
});
