import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Fence } from '../../schemas/fence.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { createShape } from '../geo/shape.ts';
import { listFences, readFence, unplacedTetherVehicle } from './read-fence.ts';

const read = (value, options = {}) => readFence(value, { timeZone: 'UTC', ...options });
const point = { type: 'Point', coordinates: [-97.74, 30.27] };
const circle = { id: 'depot', geometry: point, radiusMeters: 300 };
const ring = [
  [1, 1],
  [2, 1],
  [2, 2],
  [1, 1],
];
const polygon = (...rings) => ({ type: 'Polygon', coordinates: rings });

describe('readFence', () => {
  it('fills in defaults, and reads its own result again', () => {
    const given = {
      ...circle,
      vehicles: [12],
      startsAt: '2026-07-01 08:00',
      notify: [{ sms: '+1 (512) 555-0100' }],
    };
    const fence = read({ ...given, owner: 'acme', tags: null }, { timeZone: 'America/Chicago' });
    expect(fence).toEqual({
      ...circle,
      owner: 'acme',
      name: 'depot',
      rule: 'watch',
      marginMeters: 20,
      vehicles: ['12'],
      startsAt: '2026-07-01T13:00:00.000Z',
      notify: [{ sms: '+15125550100' }],
    });
    expect(read({ ...fence, distanceMeters: 5 })).toEqual(fence);
  });

  it('expands a tether, at the vehicle’s last position if it has no centre', () => {
    const tether = { vehicle_id: 7, distance: '1000', phoneNumber: '+15125550100' };
    expect(unplacedTetherVehicle(tether)).toBe('7');
    expect(unplacedTetherVehicle({ ...tether, lat: 1, lon: 2 })).toBeUndefined();
    expect(() => read(tether)).toThrow(/no position yet/);
    expect(read(tether, { lastPosition: () => ({ latitude: 30.27, longitude: -97.74 }) })).toMatchObject({
      id: 'tether:7',
      rule: 'keep-in',
      geometry: point,
      radiusMeters: 1000,
      vehicles: ['7'],
      notify: [{ sms: '+15125550100' }],
    });
  });

  it('honours a Feature’s properties where they fit, and keeps the rest', () => {
    const kept = { owner: 'City of Austin', tags: { leisure: 'park' }, radius: 5, hours: 'dawn to dusk' };
    const properties = { Name: 'Park', rule: 'Keep Out', dwell_seconds: '60', ...kept };
    expect(read({ type: 'Feature', id: 0, geometry: polygon(ring), properties })).toEqual({
      id: '0',
      name: 'Park',
      rule: 'keep-out',
      geometry: polygon(ring),
      marginMeters: 20,
      dwellSeconds: 60,
      properties: kept,
    });
  });

  it('derives an id from content, unless given one to fall back on', () => {
    const { id } = read({ geometry: polygon(ring) });
    expect(read({ geometry: polygon(ring) }).id).toBe(id);
    expect(read({ geometry: polygon(ring), rule: 'keep-in' }).id).not.toBe(id);
    expect(read({ geometry: polygon(ring) }, { fallbackId: '3' }).id).toBe('3');
  });

  it('closes rings, and drops heights and slivers', () => {
    const open = ring.slice(0, 3).map((corner) => [...corner, 0]);
    expect(
      read({
        geometry: polygon(open, [
          [1, 1],
          [2, 2],
          [1, 1],
        ]),
      }).geometry,
    ).toEqual(polygon(ring));
  });

  it.each([
    [{ radius: 5 }, 'radius', /did you mean radiusMeters/],
    [{ radiusMeters: undefined }, 'radiusMeters', /is missing/],
    [{ radiusMeters: 0 }, 'radiusMeters', /must be > 0/],
    [{ geometry: polygon(ring) }, 'radiusMeters', /only for a Point/],
    [{ geometry: { type: 'Point', coordinates: [30.27, -97.74] } }, 'geometry', /look swapped/],
    [{ geometry: { type: 'Point', coordinates: [3140115, 10035883] } }, 'geometry', /projected/],
    [{ geometry: { type: 'Polygon', coordinates: ring } }, 'geometry', /brackets/],
    [
      {
        geometry: polygon([
          [1, 1],
          [2, 2],
        ]),
      },
      'geometry',
      /3 different corners/,
    ],
    [{ rule: 'keepin' }, 'rule', /one of watch, keep-in, keep-out/],
    [{ startsAt: '2026-02-01', endsAt: '2026-01-01' }, 'endsAt', /after startsAt/],
    [
      { schedule: { timeZone: 'Moon', windows: [{ from: '01:00', to: '02:00' }] } },
      'schedule.timeZone',
      /time zone/,
    ],
    [{ notify: [{ sms: '5125550100' }] }, 'notify.0.sms', /country code/],
    [{ notify: [{ email: 'a@b.c\r\nBcc: d@e.f' }] }, 'notify.0.email', /one address/],
    [{ notify: [{ webhook: 'ftp://example.com/token' }] }, 'notify.0.webhook', /https:\/\/ or http:\/\/$/],
    [{ notify: [{ sms: '+15125550100', email: 'a@b.c' }] }, 'notify.0', /exactly one/],
    [{ properties: { note: 'x'.repeat(70_000) } }, 'properties', /at most 64 KiB/],
  ])('refuses case %# by its field', (change, field, message) => {
    expect(() => read({ ...circle, ...change })).toThrow(
      expect.objectContaining({ field, message: expect.stringMatching(message) }),
    );
  });

  it('gives a usable fence or a refusal for anything', () => {
    const names = fc.constantFrom(
      ...Object.keys(Fence.properties),
      'type',
      'latitude',
      'distance',
      '__proto__',
    );
    const numbers = fc.letrec((tie) => ({
      nest: fc.array(fc.oneof({ maxDepth: 4 }, fc.integer({ min: -95, max: 95 }), tie('nest'))),
    })).nest;
    const geometry = fc.record({
      type: fc.constantFrom('Point', 'LineString', 'Polygon', 'MultiPolygon'),
      coordinates: numbers,
    });
    const changes = fc.dictionary(names, fc.oneof(fc.jsonValue(), geometry), { maxKeys: 2 });
    const values = changes.chain((change) =>
      fc.constantFrom(
        { ...circle, ...change },
        { vehicleId: 'a', latitude: 1, longitude: 1, distance: 1, ...change },
        { type: 'Feature', geometry: polygon(ring), properties: change },
      ),
    );
    const property = fc.property(fc.oneof(values, fc.jsonValue()), (value) => {
      let fence;
      try {
        fence = read(value);
      } catch (error) {
        return error instanceof Refusal;
      }
      expect(read(fence)).toEqual(fence);
      return createShape(fence.geometry, fence.radiusMeters).maxDepthMeters >= 0;
    });
    fc.assert(property, { seed: 5, numRuns: 3000 });
  });
});

it('listFences flattens one, an array and collections', () => {
  const collection = { type: 'FeatureCollection', features: [1, 2] };
  expect([circle, collection, [collection, 3]].map(listFences)).toEqual([[circle], [1, 2], [1, 2, 3]]);
});
