import { expect, test } from 'vitest';
import { AroundRig, bruteForce, linesOf, wander } from '../../test/around-rig.ts';
import { CENTER } from '../../test/scenario.ts';
import { seededRandom } from '../../test/seeded-random.ts';

const PLACES = {
  Austin: CENTER,
  'the corner of the largest cells': { latitude: 0.0001, longitude: 0.0001 },
  'the antimeridian': { latitude: -16.8, longitude: 180 },
  'the North Pole': { latitude: 90, longitude: 0 },
  'beside the South Pole': { latitude: -89.996, longitude: -179 },
};
const VEHICLES = Array.from({ length: 14 }, (_, number) => `v${number}`);
const isTagged = (id) => Number(id.slice(1)) % 2 === 0;
const FENCES = [
  { id: 'all', radiusMeters: 100, marginMeters: 0, around: { vehicles: VEHICLES } },
  {
    id: 'tagged',
    radiusMeters: 70,
    marginMeters: 15,
    around: { tags: ['even'] },
    rule: 'keep-out',
    maxAgeSeconds: 6,
  },
  { id: 'one', radiusMeters: 200, marginMeters: 0, around: { vehicles: ['v1'] } },
  {
    id: 'tow',
    radiusMeters: 250,
    marginMeters: 20,
    around: { vehicles: ['v1', 'v2'] },
    tags: ['even'],
    rule: 'keep-in',
  },
];

/** Each takes the positions in time order, and appends them with ticks between. */
const SENDERS = {
  live(rig, fixes, work) {
    for (const timeMs of new Set(fixes.map((fix) => fix.timeMs))) {
      rig.send(fixes.filter((fix) => fix.timeMs === timeMs)).tick();
      work();
    }
  },
  'as an upload, one vehicle after another'(rig, fixes, work) {
    rig.tick(86_400);
    for (const vehicleId of VEHICLES) {
      rig.send(fixes.filter((fix) => fix.vehicleId === vehicleId)).tick();
      work();
    }
  },
  'as an upload that takes longer than positions wait'(rig, fixes, work) {
    rig.tick(86_400);
    for (let start = 0; start < fixes.length; start += 17) {
      rig.send(fixes.slice(start, start + 17)).tick();
      work();
    }
  },
};

const cases = Object.keys(PLACES).flatMap((place) => Object.keys(SENDERS).map((sender) => [place, sender]));

test.each(cases)(
  'around %s, sent %s, with partitions out of step and restarts, it equals brute force',
  (place, sender) => {
    const random = seededRandom(place.length * 100 + sender.length);
    const fixes = wander(random, PLACES[place], VEHICLES.length, 400);
    const rig = new AroundRig(4);
    for (const vehicleId of VEHICLES.filter(isTagged)) rig.register(vehicleId, { tags: ['even'] });
    for (const fence of FENCES) rig.fence(fence);
    SENDERS[sender](rig, fixes, () => {
      for (const [number, worker] of [...rig.partitions, rig.around].entries()) {
        if (random() < 0.02) worker.restart();
        if (random() < 0.02) rig.resend(number, 20);
        if (random() < (number === 0 ? 0.1 : 0.6)) rig.work(worker, 1 + Math.floor(30 * random()));
      }
    });
    rig.settle();

    for (const fence of FENCES) {
      const isCenter = (id) => fence.around.vehicles?.includes(id) ?? isTagged(id);
      const expected = bruteForce(fixes, fence, (id) => !fence.tags || isTagged(id), isCenter);
      expect(expected.length).toBeGreaterThan(0);
      expect(linesOf(rig.alerts.filter(({ fenceId }) => fenceId === fence.id))).toEqual(expected);
    }
    expect(new Set(rig.alerts.map(({ id }) => id)).size).toBe(rig.alerts.length);
  },
);
