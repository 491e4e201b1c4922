import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { afterAll, expect, it } from 'vitest';
import { runCommand, startServer } from '../../test/harness.ts';

const fixture = (name) => fileURLToPath(new URL(`../../test/fixtures/files/${name}`, import.meta.url));
const data = (name) => fileURLToPath(new URL(`../../../shared/data/${name}`, import.meta.url));
const folder = mkdtempSync(join(tmpdir(), 'fenceline-formats-'));
afterAll(() => rmSync(folder, { recursive: true }));

function scratch(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

const jsonLines = (text) =>
  text
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));

it('replay takes a mapping for its fences, and a sheet for its positions', async () => {
  const mapping = scratch('fence-mapping', '{"id": 1, "latitude": 2, "longitude": 3, "radius": 4}');
  const fences = [
    '--fences',
    scratch('places', 'yard,47.1,9.2,65\nshop,47.2,9.3,40'),
    '--fence-mapping',
    mapping,
  ];
  const { stdout } = await runCommand([
    'replay',
    ...fences,
    '--positions',
    fixture('vans.xlsx'),
    '--layer',
    'Vans',
  ]);
  expect(jsonLines(stdout)[0]).toMatchObject({
    type: 'enter',
    fenceId: 'yard',
    vehicleId: '356938035643809',
  });
});

it('a Shapefile, an upload with a mapping and Parquet meet in a server', async () => {
  const server = await startServer();
  try {
    expect((await runCommand(['import', fixture('yards.shp')], server.environment)).stderr).toContain(
      'Imported 1 fence',
    );
    const mapping = encodeURIComponent('{"name": 1, "geometry": 2}');
    const route = 'Route,"MULTILINESTRING ((9.1 47.1, 9.15 47.1), (9.19 47.1, 9.3 47.1))"';
    await server.request('POST', `/v1/fence-files?radiusMeters=50&mapping=${mapping}`, route);
    expect((await server.all('/v1/fences')).map(({ name }) => name).sort()).toEqual(['Café Süd', 'Route']);
    expect((await runCommand(['send', fixture('vans.parquet')], server.environment)).stderr).toContain(
      'Sent 2 positions',
    );
    await server.settle();
    expect(await server.all('/v1/alerts?vehicleId=7')).toMatchObject([{ type: 'enter', fenceName: 'Route' }]);
  } finally {
    await server.remove();
  }
});

it.skipIf(!existsSync(data('expected')))(
  'a day of real buses gives the independent answers from Parquet',
  async () => {
    const linesOf = (name) =>
      gunzipSync(readFileSync(data(name)))
        .toString()
        .trim()
        .split(/\r?\n/);
    const [header, ...rows] = linesOf('austin/capmetro_2017-03-21.csv.gz').map((line) => line.split(','));
    const column = (name, type, convert) => ({
      name,
      type,
      data: rows.map((row) => convert(row[header.indexOf(name)])),
    });
    const columnData = [
      column('vehicle_id', 'INT64', BigInt),
      column('timestamp', 'TIMESTAMP', (text) => new Date(text)),
      column('latitude', 'DOUBLE', Number),
      column('longitude', 'DOUBLE', Number),
    ];
    const day = scratch('day', new Uint8Array(parquetWriteBuffer({ columnData, rowGroupSize: 10_000 })));
    const fences = data('austin/austin_neighborhoods.geojson');
    const { stdout } = await runCommand(['replay', '--fences', fences, '--positions', day, '--margin', '0']);
    const found = jsonLines(stdout).map(({ vehicleId, timestamp, type, fenceId }) =>
      [vehicleId, timestamp, type, fenceId].join(),
    );
    expect(found.sort()).toEqual(linesOf('expected/austin_neighborhoods.csv.gz').slice(1).sort());
  },
);
