import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Refusal } from '../../schemas/refusal.ts';
import { PositionRow } from '../stream/blocks/position-block.ts';
import { showPosition } from '../stream/blocks/position-view.ts';
import { FILE_LIMITS } from './batch.ts';
import { fileOf } from './input-file.ts';
import { readPositionFile } from './position-file.ts';

async function read(text, options = {}, chunkLength = 65_536) {
  const defaults = {
    receivedAtMs: Date.UTC(2027, 0),
    timeZone: 'UTC',
    needsTimes: true,
    keepsAttributes: true,
  };
  const file = await readPositionFile(fileOf(text, chunkLength), {
    ...defaults,
    fileName: 'ride',
    ...options,
  });
  const positions = file.positions.vehicleIds.map((_, row) =>
    showPosition(new PositionRow().read(file.positions, row)),
  );
  return { positions, rejected: file.rejected.examples };
}

const HEADER = 'vehicleId,timestamp,latitude,longitude,speedMph';
const ROWS = ['7,2026-03-14T09:00:00Z,30.5,-97.5,12.5', '8,2026-03-04T08:00:00Z,30.25,-97.25,'];
const CLEAN = [HEADER, ...ROWS].join('\n');
const POSITIONS = [
  { vehicleId: '8', timestamp: '2026-03-04T08:00:00.000Z', latitude: 30.25, longitude: -97.25 },
  { vehicleId: '7', timestamp: '2026-03-14T09:00:00.000Z', latitude: 30.5, longitude: -97.5, speed: 20.12 },
];

describe('a file of positions', () => {
  it('keeps a speed on its row, though whole stretches of the file have none', async () => {
    const speedOf = (row) => (row % 5000 === 4000 ? row / 100 : undefined);
    const rows = Array.from(
      { length: 12_000 },
      (_, row) => `7,${1_780_000_000 - row},30.5,-97.5,${speedOf(row) ?? ''}`,
    );
    const { positions } = await read(['vehicleId,timestamp,latitude,longitude,speed', ...rows].join('\n'));
    expect(positions.map(({ speed }) => speed).reverse()).toEqual(rows.map((_, row) => speedOf(row)));
  });

  it.each(
    Object.entries({
      clean: CLEAN,
      tabs: CLEAN.replaceAll(',', '\t'),
      pipes: CLEAN.replaceAll(',', ' | '),
      'semicolons and decimal commas': `sep=;\n${CLEAN.replaceAll(',', ';').replaceAll('.', ',')}`,
      'mixed line ends': `${HEADER}\r${ROWS[0]}\r\n${ROWS[1]}\n`,
      quotes: CLEAN.replace(/[^,\n]+/g, '"$&"'),
      'a title and empty rows': `Fleet report\nVehicle,all\n\n${HEADER}\n,,,,\n${ROWS.join('\n  \n')}\n\n`,
      'a header in words': ['Vehicle ID,Date Time,LAT,Lng,Speed (mph)', ...ROWS].join('\n'),
      'a row of units': ['Vehicle,Time,Lat,Lon,Speed', ',UTC,deg,deg,mph', ...ROWS].join('\n'),
      'a repeated header': [HEADER, ROWS[0], HEADER, ROWS[1]].join('\n'),
      'ids as decimals': CLEAN.replace(/^\d/gm, '$&.0'),
      'American dates apart from times': `id,date,time,lat,lon,speed_mph\n8,3/4/2026,8:00 AM,30.25,-97.25,\n7,3/14/2026,9:00 AM,30.5,-97.5,12.5`,
      JSON: JSON.stringify(POSITIONS, null, 2),
      'a list from the API': JSON.stringify({ items: POSITIONS, next: null }),
      NDJSON: POSITIONS.map((position) => JSON.stringify(position)).join('\r\n'),
    }),
  )('gives the same with %s, however it is cut into chunks', async (_name, text) => {
    for (const length of [1, 7, 65_536])
      expect(await read(text, {}, length)).toEqual({ positions: POSITIONS, rejected: [] });
  });

  it('keeps other columns as attributes', async () => {
    const { positions } = await read(
      `${HEADER},available,code,load,__proto__,note\n${ROWS[0]},TRUE,007,1.5,x,`,
    );
    expect(JSON.stringify(positions[0].attributes)).toBe(
      '{"available":true,"code":"007","load":1.5,"__proto__":"x"}',
    );
  });

  it('reads a cell of several lines far below the header', async () => {
    const rows = `${ROWS[0]},"one\n""two"", three"\n`.repeat(3000);
    const { positions } = await read(`${HEADER},note\n${rows}`, {}, 1000);
    expect(positions).toHaveLength(3000);
    expect(new Set(positions.map(({ attributes }) => attributes.note))).toEqual(
      new Set(['one\n"two", three']),
    );
  });

  it('takes a speed’s unit from its name, else from the option, and never from a unit it does not know', async () => {
    const speedOf = async (name) =>
      (await read(CLEAN.replace('speedMph', name), { speedUnit: 'mps' })).positions[1].speed;
    expect(await Promise.all(['speed', 'Speed (km/h)', 'Speed (ft/s)'].map(speedOf))).toEqual([
      45,
      12.5,
      undefined,
    ]);
  });

  it('follows a mapping by name, and by number with no header', async () => {
    const names = {
      vehicleId: 'Wagen',
      timestamp: 'zeit',
      latitude: 'Breite',
      longitude: 'Länge',
      speedMph: 'v',
    };
    const numbers = { vehicleId: 1, timestamp: 2, latitude: 3, longitude: 4, speedMph: 5 };
    const german = ['Wagen,Zeit,Breite,Länge,v', ...ROWS].join('\n');
    expect((await read(german, { mapping: names })).positions).toEqual(POSITIONS);
    expect((await read(ROWS.join('\n'), { mapping: numbers })).positions).toEqual(POSITIONS);
    await expect(read(CLEAN, { mapping: names })).rejects.toThrow(/names the column "Wagen"/);
  });

  it('names each rejected row, and keeps the rest', async () => {
    const bad = ['9,,30,-97,1', '9,2026-03-04T08:00:00Z,30,-9', '9,2026-03-04T08:00:00Z,30,5,-97,5,1'];
    expect(await read([CLEAN, '', ...bad].join('\n'))).toEqual({
      positions: POSITIONS,
      rejected: [
        'row 5: timestamp is missing',
        'row 6: it has 4 of 5 columns',
        expect.stringMatching(/^row 7: .* quotes/),
      ],
    });
  });

  it('reads GPX tracks, with speed in metres a second', async () => {
    const point =
      '<trkpt lat="30.5" lon="-97.5"><time>2026-03-14T09:00:00Z</time><name>x</name><speed>10</speed></trkpt>';
    const gpx = `<?xml version="1.0"?><gpx><wpt lat="1" lon="1"/><trk><name>7</name><trkseg>${point}</trkseg></trk></gpx>`;
    expect((await read(gpx, {}, 5)).positions).toEqual([
      { ...POSITIONS[1], vehicleId: 'ride', speed: 36, attributes: { track: '7' } },
    ]);
    expect((await read(gpx, { mapping: { vehicleId: 'track' } })).positions[0].vehicleId).toBe('7');
  });

  it('streams a JSON document too long to parse whole', async () => {
    const text = JSON.stringify(POSITIONS[0]);
    const padded = `${text}${' '.repeat(FILE_LIMITS.recordLength / 2)},`.repeat(2);
    expect((await read(`{"positions":[${padded}${text}]}`)).positions).toHaveLength(3);
  }, 30_000);

  it.each([
    ['id,time,lat,lon\n1,03/04/2026 10:00,1,1', /row 2.*--date-order/s],
    [
      'id,time,lat,lon\n1,1700000000,-97,30\n1,1700000001,-97,30\n2,1700000000,-74,40',
      /swapped.*--swap-axes/s,
    ],
    ['id,time,easting,northing\n1,1700000000,621000,3349000', /projected.*--projection/s],
    ['id,time,lat,lon\n1,46095.33,1,1', /count of days/],
    ['imei,time,lat,lon\n3.56938E+14,1700000000,1,1', /lost its last digits/],
    ['time,lat,lon\n1700000000,1,1', /--vehicle/],
    ['id,time,lat,lat,lon\n1,1700000000,1,2,1', /two columns/],
    ['a,b,c\n1,2,3', /no column is the latitude.*"a", "b", "c"/],
    [`${HEADER}\n"7,1,1,1,1\n${ROWS[1]}`, /row 2 has a quote/],
    ['[\n{"a":1,}\n]', /not valid JSON.*line 2/],
    ['  \n', /empty/],
    ['['.repeat(3_000_000), /nested over 100 deep/],
    ['{"a":'.repeat(8_000_000), /nested over 100 deep/],
    [','.repeat(3_000_000), /no header/],
    [`<gpx>${'<a>'.repeat(100_000)}`, /nested over 100 deep/],
    ['<!DOCTYPE gpx [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]><gpx>&b;</gpx>', /entities/],
    ['<gpx><trk><trkseg>', /XML cannot be read/],
  ])('refuses case %# with its cause', async (text, message) => {
    await expect(read(text)).rejects.toThrow(message);
  });

  it('stamps a file with no times as current, unless a column looks like times', async () => {
    const options = { needsTimes: false };
    expect((await read('id,lat,lon\n1,1,1', options)).positions[0].timestamp).toBe(
      '2027-01-01T00:00:00.000Z',
    );
    await expect(read('id,seen,lat,lon\n1,2026-03-14 09:00,1,1', options)).rejects.toThrow(
      /no column is the timestamp/,
    );
  });

  it('is read or refused, however it is damaged', async () => {
    const gpx = '<gpx><trk><trkpt lat="1" lon="2"><time>2026-03-14T09:00:00Z</time></trkpt></trk></gpx>';
    const samples = fc.constantFrom(CLEAN, JSON.stringify(POSITIONS), gpx, '');
    const damage = fc.string({ unit: fc.constantFrom(...'",;\n\r<>&[]{}:\0 1e.-é') });
    const property = fc.asyncProperty(samples, fc.nat(150), fc.nat(9), damage, (text, at, cut, inserted) =>
      read(text.slice(0, at) + inserted + text.slice(at + cut)).then(
        ({ positions }) => positions.length > 0,
        (error) => error instanceof Refusal,
      ),
    );
    await fc.assert(property, { seed: 6, numRuns: 1500 });
  });
});
