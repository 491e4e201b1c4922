import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Refusal } from '../../schemas/refusal.ts';
import { readFenceFile } from './fence-file.ts';
import { fileOf } from './input-file.ts';
import { readRecordsFile } from './records-file.ts';
import { holdsVehicles, readVehicleFile } from './vehicle-file.ts';

const example = (name) => readFileSync(new URL(`../../examples/files/${name}`, import.meta.url), 'utf8');
const records = (text) => readRecordsFile(fileOf(text));
const read = async (text, options = {}) =>
  readFenceFile(await records(text), { timeZone: 'UTC', ...options });
const square = (west) => ({
  type: 'Polygon',
  coordinates: [
    [
      [west, 1],
      [west + 1, 1],
      [west + 1, 2],
      [west, 1],
    ],
  ],
});
const collection = (...features) =>
  JSON.stringify({
    type: 'FeatureCollection',
    features: features.map((feature) => ({ type: 'Feature', ...feature })),
  });

describe('a file of fences', () => {
  it('gives one outline from GeoJSON and from WKT', async () => {
    const [, fromGeoJson] = (await read(example('fences.geojson'))).fences;
    const [fromWkt] = (await read(example('areas.csv'))).fences;
    expect(fromWkt).toMatchObject({ id: 'market', name: 'Market', geometry: fromGeoJson.geometry });
  });

  it('reads KML, with its data as fields', async () => {
    const spaced = example('zones.kml').replaceAll(',30', ', 30');
    const [fence] = (await read(spaced)).fences;
    expect(fence).toMatchObject({ name: 'Roadworks', rule: 'keep-out' });
    expect(fence.geometry.coordinates[0].slice(0, 2)).toEqual([
      [-97.7405, 30.275],
      [-97.7385, 30.275],
    ]);
    await expect(read(spaced.replace('-97.7385', 'oops'))).rejects.toThrow(
      /placemark 1: coordinates must be/,
    );
  });

  it('reads places, with a radius from a column in its unit or from the option', async () => {
    const stops = 'route_id,stop_id,stop_name,stop_lat,stop_lon\n1,66,Main St,30.5,-97.5';
    await expect(read(stops)).rejects.toThrow(/--radius/);
    expect((await read(stops, { radiusMeters: 100 })).fences).toMatchObject([
      { id: '66', name: 'Main St', geometry: { coordinates: [-97.5, 30.5] }, radiusMeters: 100 },
    ]);
    const { fences } = await read('Lat;Lon;Radius (km);Tags\n1,5;2;0,5;a|b\n1;2;1 200 m;');
    expect(fences).toMatchObject([{ radiusMeters: 500, tags: ['a', 'b'] }, { radiusMeters: 1200 }]);
  });

  it('notifies only whom a column says to notify', async () => {
    const [fence] = (await read('lat,lon,radius,phone,notify_email\n1,2,3,+15125550100,ops@example.com'))
      .fences;
    expect(fence).toMatchObject({
      notify: [{ email: 'ops@example.com' }],
      properties: { phone: '+15125550100' },
    });
  });

  it('reads tethers, and leaves those with no centre to the server', async () => {
    const { fences, items } = await read(`${example('tethers.csv')}van-3,,,500,`);
    expect(fences).toMatchObject([
      { id: 'tether:van-1', radiusMeters: 1000, notify: [{ sms: '+15125550100' }] },
      { id: 'tether:van-2', rule: 'keep-in' },
    ]);
    expect(items.map(({ fence }) => fence)).toMatchObject([{ vehicleId: 'van-3', distance: 500 }, ...fences]);
  });

  it('numbers fences by place for a replay, and by content for an import', async () => {
    const line = {
      geometry: {
        type: 'LineString',
        coordinates: [
          [1, 1],
          [2, 2],
        ],
      },
    };
    const text = collection(line, { geometry: null }, { geometry: square(1) });
    const replayed = await read(text, { numbersByPlace: true, marginMeters: 0 });
    expect(replayed.fences).toMatchObject([{ id: '2', marginMeters: 0 }]);
    expect(replayed.skipped.examples).toEqual([
      expect.stringMatching(/^item 1: .*--radius/),
      'item 2: it has no geometry',
    ]);
    const files = [text, text, collection({ geometry: square(5) })];
    const [first, again, other] = await Promise.all(
      files.map(async (file) => (await read(file)).fences[0].id),
    );
    expect([again === first, other === first]).toEqual([true, false]);
  });

  it('names a nameless fence after its file, without changing its id, and takes a copy of it once', async () => {
    const text = collection({ geometry: square(1) }, { geometry: square(1) });
    const [{ id }] = (await read(text)).fences;
    expect((await read(text, { fileName: 'wards' })).fences).toMatchObject([{ id, name: 'wards 1' }]);
  });

  it('is told from a file of positions', async () => {
    await expect(read(example('positions.csv'), { radiusMeters: 5 })).rejects.toThrow(/holds positions/);
  });

  it('lets no fence overwrite another of the same id', async () => {
    const text = collection(
      ...[1, 5].map((west) => ({ geometry: square(west), properties: { id: 1, code: west } })),
    );
    await expect(read(text)).rejects.toThrow(/item 2: its id "1" is also that of item 1/);
    expect((await read(text, { idField: 'code', idPrefix: 'z' })).fences).toMatchObject([
      { id: 'z1' },
      { id: 'z5' },
    ]);
    expect((await read(text, { ignoresIds: true })).fences).toHaveLength(2);
  });

  it.each([
    ['1,2,"1,000",watch', /thousands or a fraction/],
    ['1,2,5,keepout!x', /rule must be one of/],
    ['-97,30,5,watch', /--swap-axes/],
  ])('is refused whole for the row %s, unless told to skip it', async (row, message) => {
    const text = `lat,lon,radius,rule\n1,2,5,watch\n${row}`;
    await expect(read(text)).rejects.toThrow(message);
    expect(await read(text, { skipsInvalid: true })).toMatchObject({ fences: [{}], skipped: { count: 1 } });
  });

  it('refuses WKT that is broken or nested without end', async () => {
    for (const wkt of [
      'POLYGON ((1 1, 2 1, 2 2, 3 x, 1 1))',
      'POLYGON ((1 1, 2 1, 2 2, 1 2',
      'GEOMETRYCOLLECTION('.repeat(50_000),
    ]) {
      await expect(read(`id,wkt\na,"${wkt}"`)).rejects.toThrow(/row 2: .*geometry/);
    }
  });

  it('is read or refused, however it is damaged', async () => {
    const samples = fc.constantFrom(
      ...['fences.geojson', 'zones.kml', 'places.csv', 'areas.csv', 'tethers.csv'].map(example),
    );
    const damage = fc.string({ unit: fc.constantFrom(...'",;\n<>/&()[]{}: 1e.-é'), maxLength: 4 });
    const property = fc.asyncProperty(
      samples,
      fc.nat(999),
      fc.nat(9),
      damage,
      (text, place, cut, inserted) => {
        const at = place % text.length;
        return read(text.slice(0, at) + inserted + text.slice(at + cut)).then(
          ({ items }) => items.length > 0,
          (error) => error instanceof Refusal,
        );
      },
    );
    await fc.assert(property, { seed: 7, numRuns: 1500 });
  });
});

describe('a file of vehicles', () => {
  it('is told from one of tethers, and gives only the fields that it has', async () => {
    const file = await records(example('vehicles.csv'));
    expect([holdsVehicles(file), holdsVehicles(await records('vehicleId,distance\na,5'))]).toEqual([
      true,
      false,
    ]);
    expect(readVehicleFile(file).vehicles[0]).toEqual({
      vehicleId: 'van-1',
      name: 'Blue van',
      tags: ['chilled', 'night'],
    });
    expect(readVehicleFile(await records('ID,Vehicle Name,Owner\n7,Van,acme')).vehicles).toEqual([
      { vehicleId: '7', name: 'Van', owner: 'acme' },
    ]);
  });

  it('names the columns that it does not read', async () => {
    const file = readVehicleFile(await records('vehicle,name,Tag list,notes,tags\na,Van,x,,"[""b, c""]"'));
    expect(file).toMatchObject({ vehicles: [{ tags: ['b, c'] }], unread: ['Tag list'] });
  });

  it('is refused if it names a vehicle twice', async () => {
    const file = await records('vehicle,owner\na,x\na,y');
    expect(() => readVehicleFile(file)).toThrow(/row 3: the vehicle "a" is also in row 2/);
  });
});
