import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { LIMITS } from '../../schemas/limits.ts';
import { loadMapping } from '../app/load-mapping.ts';
import { PositionRow } from '../stream/blocks/position-block.ts';
import { OWNTRACKS } from '../text/layouts/positions.ts';
import { applyMapping } from './mapping.ts';
import { plainMessage } from './plain-message.ts';
import { PositionReader } from './position-reader.ts';
import { readMapping } from './read-mapping.ts';

const NOW = '2026-03-14T12:00:00.000Z';
const bus = { vehicleId: 'bus', latitude: 30.25, longitude: -97.75, timestamp: '2026-03-14T11:00:00.000Z' };

function read(input, options = {}, source = undefined) {
  const reader = new PositionReader({ receivedAtMs: Date.parse(NOW), timeZone: 'UTC', ...options });
  reader.addText(typeof input === 'string' ? input : JSON.stringify(input), source);
  const block = reader.finish();
  const positions = block.vehicleIds.map((_, row) => plainMessage(new PositionRow().read(block, row)));
  return { positions, rejected: reader.rejected, count: reader.count };
}

describe('PositionReader', () => {
  it.each([
    ['1,200 m', '30.25', 1200],
    ['12,500.5', 30.25, 12_500.5],
    ['1,200', '30,25', 1.2],
    ['4,5', '30.25', 4.5],
  ])('reads an accuracy of %s beside a latitude of %s', (accuracy, latitude, meters) => {
    expect(read({ ...bus, latitude, accuracy }).positions).toEqual([{ ...bus, accuracy: meters }]);
  });

  it("dates a position whose time was never set by its record, whatever the field's name", () => {
    const { timestamp, ...place } = bus;
    const mapping = readMapping({ timestamp: 'fix.taken' });
    expect(
      read({ ...place, fix: { taken: 0 } }, { mapping }, { timeMs: Date.parse(timestamp) }).positions,
    ).toMatchObject([bus]);
  });

  it("reads a record that has OwnTracks' names and a _type of its own", () => {
    const record = {
      vehicleId: 'bus',
      lat: 30.25,
      lon: -97.75,
      tst: Date.parse(bus.timestamp) / 1000,
      _type: 'gps',
    };
    expect(read(record).positions).toMatchObject([bus]);
    expect(read(record, {}, { layout: OWNTRACKS }).rejected).toMatchObject([
      { reason: expect.stringContaining('not a kind') },
    ]);
  });

  it('reads one, an array, NDJSON and GeoJSON alike', () => {
    const line = JSON.stringify(bus);
    const geometry = { type: 'Point', coordinates: [-97.75, 30.25] };
    const feature = { type: 'Feature', id: 'bus', geometry, properties: { time: bus.timestamp } };
    expect(read(JSON.stringify(bus, null, 2)).positions).toEqual([bus]);
    expect(read([bus, bus]).positions).toEqual([bus, bus]);
    expect(read(`\ufeff${line}\r\n\r\n${line}\r\n`).positions).toEqual([bus, bus]);
    expect(read({ type: 'FeatureCollection', features: [feature] }).positions).toEqual([bus]);
  });

  it('reads other spellings and shapes in one batch, and prefers the surest name', () => {
    const { positions } = read([
      { id: 99, vehicle_id: 'bus', LAT: '30.25', lng: '-97.75', timeStamp: 1773486000 },
      { time: bus.timestamp, shipperId: 'bus', lon: -97.75, lat: 30.25, id: 99 },
      { deviceId: 12, lat: 30.25, lon: -97.75 },
    ]);
    expect(positions).toEqual([
      { ...bus, attributes: { id: 99 } },
      { ...bus, attributes: { id: 99 } },
      { ...bus, vehicleId: '12', timestamp: NOW },
    ]);
  });

  it('converts speeds, and leaves out bad optional fields', () => {
    const extras = [{ speedMps: 10 }, { speed: 10 }, { speedMph: 10 }, { speed_knots: '10' }];
    expect(read(extras.map((extra) => ({ ...bus, ...extra }))).positions.map(({ speed }) => speed)).toEqual([
      36, 10, 16.09, 18.52,
    ]);
    expect(read({ ...bus, speed: -1, heading: 511, accuracy: null, attributes: null }).positions).toEqual([
      bus,
    ]);
  });

  it.each([
    [{ latitude: null }, /^latitude is missing/],
    [{ longitude: '' }, /^longitude is missing/],
    [{ latitude: -97.75, longitude: 30.25 }, /^latitude .* look swapped/],
    [{ longitude: 181 }, /^longitude must be/],
    [{ latitude: true }, /^latitude must be/],
    [{ latitude: 0, longitude: 0 }, /both 0/],
    [{ timestamp: '2026-03-14T12:10:01Z' }, /^timestamp .* in the future/],
    [{ timestamp: 'soon' }, /^timestamp must be/],
    [{ vehicleId: null, id: 'row-1' }, /^vehicleId is missing/],
    [{ vehicleId: 'a\u001fb' }, /^vehicleId holds a control/],
    [{ vehicleId: '\ud83d' }, /^vehicleId holds half/],
    [{ vehicleId: 2 ** 60 }, /^vehicleId is too long a number/],
    [{ vehicleId: 'x'.repeat(257) }, /^vehicleId is longer/],
    [{ attributes: { note: 'é'.repeat(9000) } }, /^attributes must be at most 16 KiB/],
  ])('rejects case %# and keeps its neighbours', (change, reason) => {
    const { positions, rejected } = read([bus, { ...bus, ...change }, bus]);
    expect(positions).toEqual([bus, bus]);
    expect(rejected).toMatchObject([{ index: 1, reason: expect.stringMatching(reason) }]);
    expect(Buffer.byteLength(rejected[0].input)).toBeLessThanOrEqual(LIMITS.rejectedInputBytes);
  });

  it('keeps odd ids and attribute names', () => {
    const text = '{"vehicleId":"__proto__","lat":1,"lon":2,"attributes":{"__proto__":1,"gone":null}}';
    const [position, emoji] = read(`${text}\n${text.replace('__proto__', '🚚:{1}')}`).positions;
    expect([position.vehicleId, emoji.vehicleId]).toEqual(['__proto__', '🚚:{1}']);
    expect(JSON.stringify(position.attributes)).toBe('{"__proto__":1,"gone":null}');
  });

  it('loses one line of NDJSON to a fault, and counts a broken document once', () => {
    const line = JSON.stringify(bus);
    expect(read(`{"oops\n${line}`)).toMatchObject({
      positions: [bus],
      rejected: [{ index: 0, input: '{"oops' }],
    });
    expect(read(JSON.stringify([bus, bus], null, 1).slice(0, -2))).toMatchObject({ positions: [], count: 1 });
  });

  it('asks who may be admitted, and falls back on the source’s time and the default vehicle', () => {
    const options = { defaultVehicleId: 'bus', admit: (id) => (id === 'bus' ? undefined : 'not yours') };
    const inputs = [
      { lat: 30.25, lon: -97.75 },
      { ...bus, vehicleId: 'van' },
    ];
    expect(read(inputs, options, { timeMs: Date.parse(bus.timestamp) })).toMatchObject({
      positions: [bus],
      rejected: [{ reason: 'not yours', vehicleId: 'van' }],
    });
  });

  it('survives deep nesting and gives up on a flood of rubbish', () => {
    const deep = `${'['.repeat(100_000)}${']'.repeat(100_000)}`;
    expect(read(deep).rejected).toHaveLength(1);
    expect(read(`{"id":1,"lat":1,"lon":1,"attributes":{"a":${deep}}}`).rejected[0].reason).toMatch(/nested/);
    const { rejected } = read('x\n'.repeat(1_000_000));
    expect(rejected).toHaveLength(LIMITS.positionsPerRequest + 1);
    expect(rejected.at(-1).reason).toMatch(/the rest was not read/);
  });

  it('accounts for every input, whatever it is', () => {
    const names = fc.constantFrom(...Object.keys(bus), 'speed', 'attributes', 'date', 'type', 'geometry');
    const records = fc.dictionary(names, fc.jsonValue()).map((change) => ({ ...bus, ...change }));
    const texts = fc.oneof(
      fc.string(),
      fc.json(),
      fc.array(records).map((list) => JSON.stringify(list)),
    );
    const property = fc.property(
      texts,
      fc.constantFrom(undefined, loadMapping('traccar')),
      (text, mapping) => {
        const { positions, rejected, count } = read(text, { mapping });
        return count > 0 && positions.length + rejected.length === count;
      },
    );
    fc.assert(property, { seed: 4, numRuns: 500 });
  });
});

describe('the other fields of a JSON position', () => {
  const attributesOf = (extra, options = {}) => read({ ...bus, ...extra }, options).positions[0].attributes;

  it('become attributes, and give way to those that it states', () => {
    const extra = { altitude: 400, orderId: 'o-1', door: { open: true }, empty: null };
    expect(attributesOf({ ...extra, attributes: { orderId: 'o-2' } })).toEqual({
      altitude: 400,
      orderId: 'o-2',
      door: { open: true },
    });
  });

  it('never hold a key or a token, and neither does a rejected input', () => {
    const secrets = { key: 'k', api_key: 'k', pushToken: 'k', Password: 'k', k: `fl_${'k'.repeat(32)}` };
    const extra = { ...secrets, login: { user: 'ann', secret: 'k' }, ignitionKey: 'on' };
    expect(attributesOf(extra)).toEqual({ login: { user: 'ann' }, ignitionKey: 'on' });
    expect(read({ id: 1, ...secrets }).rejected[0].input).toBe('{"id":1}');
  });

  it('never cost the position its place', () => {
    const deep = JSON.parse(`${'['.repeat(50)}${']'.repeat(50)}`);
    const extra = { photo: 'x'.repeat(20_000), deep, alarm: 'sos', attributes: { load: 2 } };
    expect(attributesOf(extra)).toEqual({ alarm: 'sos', load: 2 });
    const full = { note: 'x'.repeat(LIMITS.attributesBytes - 11) };
    expect(attributesOf({ altitude: 400, attributes: full })).toEqual(full);
  });

  it('are left out where a mapping names the attributes, or reads them itself', () => {
    const extra = { state: 'idle', phone: '555', v: 10 };
    expect(attributesOf(extra, { mapping: { attributes: { status: 'state' } } })).toEqual({ status: 'idle' });
    expect(attributesOf(extra, { mapping: { speedMps: 'v' } })).toEqual({ state: 'idle', phone: '555' });
  });

  it('include a field of ours that cannot be read', () => {
    const unread = { speed: '9 furlongs', heading: 'NE', valid: 'perhaps', attributes: 'x' };
    expect(read({ ...bus, ...unread }).positions).toEqual([{ ...bus, attributes: unread }]);
  });
});

describe('a sign of life', () => {
  const { vehicleId, timestamp } = bus;
  const attributes = { alarm: 'sos' };

  it.each([
    [{ ...bus, valid: false, speed: 9 }, 'fault'],
    [{ ...bus, latitude: 0, longitude: 0, gps_status: 'V' }, 'fault'],
    [{ vehicleId, timestamp, signOfLife: 'fault' }, 'fault'],
    [{ vehicleId, timestamp, signOfLife: 'heartbeat' }, 'heartbeat'],
  ])('is case %#, which keeps its attributes and has no place', (message, signOfLife) => {
    const { positions } = read({ ...message, alarm: 'sos' });
    expect(positions).toEqual([{ vehicleId, timestamp, signOfLife, attributes }]);
    expect(read(positions).positions).toEqual(positions);
  });

  it('takes our time if its own is wrong', () => {
    expect(read({ vehicleId, valid: false, timestamp: '2080-01-06T00:00:00Z' }).positions).toEqual([
      { vehicleId, signOfLife: 'fault', timestamp: NOW },
    ]);
  });

  it('is not a position that only lacks its place, nor a heartbeat that has one', () => {
    expect(read({ vehicleId, timestamp }).rejected[0].reason).toBe('latitude is missing');
    expect(read({ ...bus, signOfLife: 'heartbeat', valid: true }).positions).toEqual([bus]);
  });
});

describe('a mapping', () => {
  it.each(['traccar', 'examples/mappings/couriers.json'])(
    'such as %s lets a plain position through',
    (name) => {
      const plain = { vehicleId: 'bus', lat: 30.25, lon: -97.75, time: bus.timestamp, speed: 9, load: 2 };
      expect(read(plain, { mapping: loadMapping(name) }).positions).toEqual([
        { ...bus, speed: 9, attributes: { load: 2 } },
      ]);
    },
  );

  it('does not let another field pass for the vehicle that it names', () => {
    const { rejected } = read({ id: 'row-1', lat: 1, lon: 1 }, { mapping: { vehicleId: 'unit' } });
    expect(rejected[0].reason).toBe('vehicleId is missing');
  });

  it('follows paths, compares, and reads the Kafka key', () => {
    const mapping = readMapping({
      vehicleId: '$key',
      latitude: 'loc.1',
      longitude: 'loc.0',
      timestamp: 'fix.at',
      speedMps: 'speed',
      attributes: {
        available: { from: 'status', equals: 'idle' },
        fleet: { value: 'north' },
        odd: 'constructor',
      },
    });
    const record = { loc: [-97.75, 30.25], 'fix.at': bus.timestamp, speed: 10, status: 'idle' };
    expect(read(record, { mapping }, { key: 'bus' }).positions).toEqual([
      { ...bus, speed: 36, attributes: { available: true, fleet: 'north' } },
    ]);
  });

  it('reads Traccar’s forwarded positions, and our own shape beside them', () => {
    const position = { latitude: 30.25, longitude: -97.75, fixTime: bus.timestamp, speed: 10, course: 90 };
    const forwarded = { position, device: { id: 7, uniqueId: 'bus' } };
    expect(read([forwarded, bus], { mapping: loadMapping('traccar') }).positions).toEqual([
      { ...bus, speed: 18.52, heading: 90 },
      bus,
    ]);
  });

  it('reshapes an order', () => {
    const mapped = applyMapping(
      { orderId: '$key', latitude: 'shop.lat' },
      { shop: { lat: 1 }, longitude: 2 },
      'o-1',
    );
    expect(mapped).toMatchObject({ orderId: 'o-1', latitude: 1, longitude: 2 });
  });

  it('is refused by the field at fault', () => {
    expect(() => readMapping({ latitud: 'y' })).toThrow(/did you mean latitude/);
    expect(() => readMapping({ latitude: 0 })).toThrow(/^latitude must be a field name/);
    expect(() => readMapping({ speed: 'a', speedMps: 'b' })).toThrow(/one unit/);
    expect(() => loadMapping('tracar')).toThrow(/ready mappings are: traccar/);
  });
});
