import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync, gzipSync } from 'node:zlib';
import { afterAll, describe, expect, it } from 'vitest';
import { runCommand } from '../../test/harness.ts';

const example = (name) => fileURLToPath(new URL(`../../examples/files/${name}`, import.meta.url));
const data = (name) => fileURLToPath(new URL(`../../../shared/data/${name}`, import.meta.url));
const folder = mkdtempSync(join(tmpdir(), 'fenceline-replay-'));
afterAll(() => rmSync(folder, { recursive: true }));

function scratch(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

async function replay(fences, positions, ...options) {
  const result = await runCommand(['replay', '--fences', fences, '--positions', positions, ...options]);
  return {
    ...result,
    alerts: result.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line)),
  };
}

describe('replay', () => {
  const csv = readFileSync(example('positions.csv'));

  it("raises no breach at an invalid fix in Traccar's export, and speeding at its knots", async () => {
    const fences = scratch('yard', 'id,lat,lon,radius,rule,speedLimitKmh\nyard,47.1,9.2,500,keep-in,50');
    const rows = ['true,47.1,0', 'false,47.2,0', 'true,47.1,40'].map(
      (cells, minute) => `7,gt06,,2026-05-04 10:0${minute}:00,9.2,${cells}`,
    );
    const header = 'deviceId,protocol,serverTime,fixTime,longitude,valid,latitude,speed';
    const { alerts, stderr } = await replay(fences, scratch('traccar', [header, ...rows].join('\n')));
    expect(alerts.map(({ type }) => type)).toEqual(['speeding']);
    expect(stderr).toMatch(/knots.*1 record with no usable fix.*from 2 positions/s);
  });

  it('prints alerts and a summary, from a gzipped file with a byte-order mark', async () => {
    const file = scratch('day', gzipSync(`\ufeff${csv}`));
    const { alerts, stderr } = await replay(
      example('fences.geojson'),
      file,
      '--time-zone',
      'America/Chicago',
    );
    expect(
      alerts.map(
        (alert) => `${alert.timestamp.slice(11, 16)} ${alert.vehicleId} ${alert.type} ${alert.fenceId}`,
      ),
    ).toEqual([
      '13:00 van-1 enter depot',
      '13:02 van-1 exit depot',
      '13:02 van-2 enter depot',
      '13:06 van-1 enter market',
      '13:11 van-1 dwell market',
      '13:14 van-1 exit market',
      '13:17 van-1 enter depot',
    ]);
    expect(stderr).toBe(
      '7 alerts from 8 positions of 2 vehicles against 2 fences (0 repeats, 0 rejected).\n',
    );
  });

  it('prints every one of a great many alerts, in time order', async () => {
    const circle = { geometry: { type: 'Point', coordinates: [13, 52] }, radiusMeters: 100 };
    const fences = Array.from({ length: 50 }, (_, id) => ({ ...circle, id: `yard-${id}` }));
    // Three vans go in and out by turns, so each position raises an alert for each fence.
    const rows = Array.from(
      { length: 3000 },
      (_, row) => `van-${row % 3},${1_780_000_000 + row},${52 + (Math.floor(row / 3) % 2)},13`,
    );
    const { alerts, stderr } = await replay(
      scratch('yards.json', JSON.stringify(fences)),
      scratch('shuttle.csv', ['vehicleId,timestamp,latitude,longitude', ...rows].join('\n')),
    );
    expect(stderr).toContain('150,000 alerts');
    expect(new Set(alerts.map(({ id }) => id)).size).toBe(150_000);
    const isAt = ({ timestamp }, place) =>
      Date.parse(timestamp) === (1_780_000_000 + Math.floor(place / 50)) * 1000;
    expect(alerts.every(isAt)).toBe(true);
  });

  it('settles projected and swapped coordinates by its options', async () => {
    // The depot, in UTM zone 14N.
    const fences = scratch('utm.csv', 'id,easting,northing,radius\ndepot,620907,3349062,100');
    const positions = scratch('swapped.csv', 'id,time,lat,lon\na,1773475200,-97.7431,30.2672');
    expect((await replay(fences, positions, '--swap-axes')).stderr).toMatch(/projected.*--fence-projection/s);
    const { alerts } = await replay(fences, positions, '--swap-axes', '--fence-projection', 'EPSG:32614');
    expect(alerts).toMatchObject([{ type: 'enter', latitude: 30.2672 }]);
  });

  it.each([
    [
      'a gzip bomb',
      () => Buffer.concat(Array(200).fill(gzipSync(Buffer.alloc(10e6, '\n')))),
      /unpacks to over 200 times/,
    ],
    ['gzip that is cut short', () => gzipSync(csv).subarray(0, 100), /cut short/],
    ['a workbook', () => 'PK\x03\x04', /damaged or cut short/],
    ['another encoding', () => Buffer.from(`${csv}é`, 'latin1'), /--encoding/],
  ])('refuses %s by name', async (_name, content, message) => {
    const result = await replay(example('fences.geojson'), scratch('bad', content()));
    expect(result).toMatchObject({ code: 1, stdout: '', stderr: expect.stringMatching(message) });
  });
});

describe.skipIf(!existsSync(data('expected')))('replay on days of real buses', () => {
  const day = 'austin/capmetro_2017-03-21.csv.gz';
  const rowsOf = (name) =>
    gunzipSync(readFileSync(data(name)))
      .toString()
      .trim()
      .split(/\r?\n/)
      .slice(1);
  const tethers = () => {
    const placed = rowsOf(day)
      .map((row) => row.split(','))
      .filter((cells) => Number(cells[5]) !== 0);
    return scratch('tethers.csv', ['vehicleId', ...new Set(placed.map(([id]) => id))].join('\n'));
  };

  it.each([
    ['neighborhoods', () => data('austin/austin_neighborhoods.geojson'), day, ['--margin', '0']],
    // The parks have ids of their own, and the answers go by place in the file.
    [
      'parks',
      () => data('austin/austin_parks.geojson.gz'),
      'austin/capmetro_2015-09-06.csv.gz',
      ['--margin', '0', '--no-ids'],
    ],
    ['stops', () => data('austin/capmetro_stops.csv'), day, ['--margin', '0', '--radius', '100']],
    ['tethers', tethers, day, ['--radius', '2000']],
  ])('gives exactly the independent answers for %s', async (name, fences, positions, options) => {
    const { alerts } = await replay(fences(), data(positions), ...options);
    const found = alerts.map(({ vehicleId, timestamp, type, fenceId }) =>
      [vehicleId, timestamp, type, fenceId].join(),
    );
    expect(found.sort()).toEqual(rowsOf(`expected/austin_${name}.csv.gz`).sort());
  });
});
