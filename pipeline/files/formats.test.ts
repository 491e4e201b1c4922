import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { zipSync } from 'fflate';
import { writeXlsx } from 'hucre/xlsx';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { describe, expect, it } from 'vitest';
import { Refusal } from '../../schemas/refusal.ts';
import { createShape } from '../geo/shape.ts';
import { plainMessage } from '../positions/plain-message.ts';
import { PositionReader } from '../positions/position-reader.ts';
import { PositionRow } from '../stream/blocks/position-block.ts';
import { FILE_LIMITS } from './batch.ts';
import { readFenceFile } from './fence-file.ts';
import { fileOf } from './input-file.ts';
import { readPositionFile } from './position-file.ts';
import { readRecordsFile } from './records-file.ts';

const fixture = (name) => readFileSync(new URL(`../../test/fixtures/files/${name}`, import.meta.url));
const bytesOf = (content) =>
  Buffer.from(
    typeof content === 'string' || content instanceof Uint8Array ? content : JSON.stringify(content),
  );
const zip = (members, level = 6) =>
  Buffer.from(
    zipSync(Object.fromEntries(Object.entries(members).map(([name, content]) => [name, bytesOf(content)])), {
      level,
    }),
  );

async function fences(content, options = {}) {
  const warnings = [];
  const warn = (warning) => warnings.push(warning);
  const records = await readRecordsFile({ ...fileOf(bytesOf(content)), ...options }, { ...options, warn });
  const file = await readFenceFile(records, { timeZone: 'UTC', warn, ...options });
  return Object.defineProperty(file.fences, 'warnings', { value: warnings });
}

async function read(content, options = {}) {
  const defaults = { receivedAtMs: Date.UTC(2027, 0), timeZone: 'UTC', needsTimes: true, fileName: 'ride' };
  const input = { ...fileOf(bytesOf(content), options.partBytes), ...options };
  const { positions, rejected, notes } = await readPositionFile(input, {
    keepsAttributes: true,
    ...defaults,
    ...options,
  });
  const messages = positions.vehicleIds.map((_, row) => plainMessage(new PositionRow().read(positions, row)));
  return { positions: messages, rejected: rejected.examples, notes };
}
const positions = async (content, options) => (await read(content, options)).positions;

const TEN = '2026-05-04T10:00:00.000Z';
const HERE = { timestamp: TEN, latitude: 47.1, longitude: 9.2 };
const RING = JSON.parse('[[9.2,47.1],[9.21,47.1],[9.21,47.11],[9.2,47.1]]');
const YARD = { name: 'Yard', geometry: { type: 'Polygon', coordinates: [RING] } };
const POLYGON = `<Polygon><outerBoundaryIs><LinearRing><coordinates>${RING.join(' ')}</coordinates></LinearRing></outerBoundaryIs></Polygon>`;
const placemark = (name = 'Yard', shape = POLYGON) => `<Placemark><name>${name}</name>${shape}</Placemark>`;
const kml = (body) => `<kml xmlns="http://www.opengis.net/kml/2.2"><Document>${body}</Document></kml>`;
const link = (href) => `<NetworkLink><Link><href>${href}</href></Link></NetworkLink>`;
const shapefile = (changes = {}, name = 'yards') =>
  Object.fromEntries(
    ['shp', 'dbf', 'prj', 'cpg']
      .filter((part) => changes[part] !== null)
      .map((part) => [`${name}.${part}`, changes[part] ?? fixture(`yards.${part}`)]),
  );
const near = (...degrees) => degrees.map((value) => expect.closeTo(value, 4));

describe('a Shapefile', () => {
  it('is converted by its .prj and decoded by its .cpg, with its hole and without its deleted row', async () => {
    const found = await fences(
      zip({ ...shapefile({}, 'data/Yards'), '__MACOSX/data/._Yards.shp': 'x', 'licence.csv': 'x' }),
    );
    expect(found).toMatchObject([{ name: 'Café Süd', properties: { OPENED: '2026-05-04' } }]);
    expect(found[0].geometry.coordinates).toHaveLength(2);
    expect(found[0].geometry.coordinates[0][0]).toEqual(near(9, 47.1));
  });

  it('takes the equator for the origin of a conic projection that states none', async () => {
    const conic = (origin) =>
      String(fixture('yards.prj')).replace(
        /PROJECTION.*\],UNIT/,
        `PROJECTION["Lambert_Conformal_Conic_2SP"],PARAMETER["central_meridian",9],PARAMETER["standard_parallel_1",43],PARAMETER["standard_parallel_2",46]${origin},UNIT`,
      );
    const [[unstated], [stated]] = await Promise.all(
      ['', ',PARAMETER["latitude_of_origin",0]'].map((origin) =>
        fences(zip(shapefile({ prj: conic(origin) }))),
      ),
    );
    expect(unstated.geometry).toEqual(stated.geometry);
    expect(stated.geometry.coordinates[0][0][1]).toBeCloseTo(42.3, 0);
  });

  it("is not converted twice when the user's projection is given", async () => {
    const convertPlace = (x, y) => [x / 1e5, y / 1e6];
    const [{ geometry }] = await fences(zip(shapefile()), { isProjectionGiven: true, convertPlace });
    expect(geometry.coordinates[0][0]).toEqual([5, 5.216277]);
  });

  const oldDatum = String(fixture('yards.prj')).replace(
    /DATUM.*?\]\]/,
    'DATUM["Old",SPHEROID["Old",6377000,299]]',
  );
  it.each([
    ['no .prj', { prj: null }, '--projection'],
    ['a .prj that makes no sense', { prj: 'LOCAL' }, 'ogr2ogr'],
    ['a datum with no known shift', { prj: oldDatum }, 'shift to WGS84'],
    ['no .cpg', { cpg: null }, '--encoding'],
    ['a .shp that is cut short', { shp: fixture('yards.shp').subarray(0, 400) }, 'cut short'],
    ['a .dbf that is cut short', { dbf: fixture('yards.dbf').subarray(0, 150) }, 'cut short'],
  ])('with %s is refused', (_, changes, cause) =>
    expect(fences(zip(shapefile(changes)))).rejects.toThrow(cause),
  );
});

describe('an archive', () => {
  const feed = zip({
    'agency.txt': 'agency_name\nBuses',
    'stops.txt': 'stop_id,stop_name,stop_lat,stop_lon\nA,Market,47.1,9.2',
    'shapes.txt': 'shape_id,shape_pt_lat,shape_pt_lon,shape_pt_sequence\nL,47.2,9.3,2\nL,47.1,9.2,1',
  });

  it('is a KMZ, whose main file may link to others in it', async () => {
    expect(await fences(zip({ 'doc.kml': kml(placemark()), 'icon.png': 'x' }))).toMatchObject([YARD]);
    const linked = await fences(
      zip({ 'doc.kml': kml(link('layers/a.kml')), 'layers/a.kml': kml(placemark()) }),
    );
    expect([linked, linked.warnings]).toMatchObject([[YARD], []]);
  });

  it('is a GTFS feed, whose stops or shapes the user chooses', async () => {
    await expect(fences(feed)).rejects.toThrow('--layer among "stops.txt", "shapes.txt"');
    const [[stop], [line]] = await Promise.all(
      ['stops', 'shapes.txt'].map((layer) => fences(feed, { layer, radiusMeters: 50 })),
    );
    expect(stop).toMatchObject({ id: 'A', name: 'Market', geometry: { coordinates: [9.2, 47.1] } });
    expect(line).toMatchObject({ id: 'L', radiusMeters: 50, geometry: { type: 'LineString' } });
  });

  it('holds positions in any format', async () => {
    const day = `vehicle,time,lat,lon\nvan,${TEN},47.1,9.2`;
    expect(await positions(zip({ 'README.md': 'x', 'day.csv.gz': gzipSync(day) }))).toEqual([
      { vehicleId: 'van', ...HERE },
    ]);
  });

  const claiming = (archive, bytes) => {
    archive.writeUInt32LE(bytes, archive.indexOf('PK\x01\x02') + 24);
    return archive;
  };
  const many = () =>
    zip(
      Object.fromEntries(Array.from({ length: FILE_LIMITS.archiveMembers + 1 }, (_, name) => [name, ''])),
      0,
    );
  it.each([
    ['two Shapefiles', () => zip({ ...shapefile(), ...shapefile({}, 'depots') }), '--layer'],
    ['too many members', many, 'over 10,000 files'],
    ['too much when unpacked', () => claiming(zip({ 'a.csv': 'x' }), 2 ** 31), 'over 200 times its size'],
    ['more than it claims', () => claiming(zip({ 'a.csv': 'x'.repeat(9999) }), 9), 'damaged'],
    [
      'a workbook with more than it claims',
      () => claiming(zip({ 'xl/workbook.xml': 'x'.repeat(9999) }), 9),
      'too many bytes',
    ],
    [
      'a changed digit',
      () =>
        Buffer.from(
          zip({ 'a.kml': kml(placemark()) }, 0)
            .toString('latin1')
            .replace('9.21', '9.31'),
          'latin1',
        ),
      'checksum',
    ],
    ['an archive', () => zip({ 'inner.zip': feed }), 'inside an archive'],
    ['a geodatabase', () => zip({ 'a.gdb/a00000001.gdbtable': 'x' }), 'ogr2ogr'],
  ])('is refused if it holds %s', (_, archive, cause) => expect(fences(archive())).rejects.toThrow(cause));

  it("unpacks no further than a server's limit", () =>
    expect(fences(zip({ 'a.csv': ' '.repeat(2 ** 20 + 1) }), { maxBytes: 2 ** 20 })).rejects.toThrow(
      'over 1 MiB',
    ));
});

describe('a workbook', () => {
  it('is read from its one sheet of data, in the zone given, with rows numbered as they are there', async () => {
    const file = await read(fixture('vans.xlsx'), { timeZone: 'Europe/Zurich' });
    expect(file.positions).toEqual([
      { vehicleId: '356938035643809', ...HERE, speed: 16.09 },
      { vehicleId: '356938035643809', ...HERE, latitude: 47.125, timestamp: '2026-05-04T22:00:00.000Z' },
    ]);
    expect(file.rejected).toEqual([expect.stringMatching(/^row 6: latitude/)]);
  });

  it('with two sheets of data needs a choice', async () => {
    const rowsOf = (name) => [
      ['name', 'lat', 'lon', 'radius km'],
      [name, 47.1, 9.2, 1.609],
    ];
    const book = await writeXlsx({
      sheets: ['North', 'South'].map((name) => ({ name, rows: rowsOf(name) })),
    });
    await expect(fences(book)).rejects.toThrow('2 sheets: choose with --layer among "North", "South"');
    expect(await fences(book, { layer: 'south' })).toMatchObject([{ name: 'South', radiusMeters: 1609 }]);
  });
});

describe('Parquet', () => {
  it.each([
    ['an instant', undefined],
    ['a time with no zone', { timestamp: 'wall' }],
    ['a date and a time of day', { date: 'day', timestamp: 'clock' }],
  ])('gives 64-bit ids, the fields of a struct and %s', async (_, mapping) => {
    const found = await positions(fixture('vans.parquet'), {
      mapping,
      timeZone: 'Europe/Zurich',
      keepsAttributes: false,
    });
    expect(found).toEqual([
      { vehicleId: '9007199254740993', ...HERE, speed: 36.5 },
      { vehicleId: '7', ...HERE },
    ]);
  });

  it('gives fences from a geometry column in its own system', async () => {
    const found = await fences(fixture('yards.parquet'));
    expect(found).toMatchObject([{ name: 'Yard', rule: 'keep-out' }, { name: 'Twin' }]);
    for (const { geometry } of found) expect(geometry.coordinates[0][0]).toEqual(near(9, 47.1));
  });

  it("is refused if a few bytes stand for more than a server's limit", async () => {
    const file = parquetWriteBuffer({
      columnData: [{ name: 'name', data: Array(2000).fill('x'.repeat(1000)) }],
    });
    await expect(fences(new Uint8Array(file), { maxBytes: 2 ** 20 })).rejects.toThrow('over 1 MiB');
  });
});

it('a damaged binary file is read or refused, and nothing else', async () => {
  const files = [fixture('yards.parquet'), fixture('vans.xlsx'), fixture('yards.shp'), zip(shapefile())];
  const damage = fc.tuple(fc.constantFrom(...files), fc.nat(), fc.nat(255), fc.boolean());
  const property = fc.asyncProperty(damage, async ([file, place, byte, isCut]) => {
    const damaged = Buffer.from(file).fill(byte, place % file.length, (place % file.length) + 1);
    const outcome = await fences(isCut ? damaged.subarray(0, place % file.length) : damaged, {
      maxBytes: 2 ** 20,
    }).catch((error) => error);
    expect(Array.isArray(outcome) || outcome instanceof Refusal, String(outcome.stack)).toBe(true);
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

describe('NMEA', () => {
  const sentence = (body) =>
    `$${body}*${[...Buffer.from(body)]
      .reduce((a, b) => a ^ b)
      .toString(16)
      .padStart(2, '0')}\r\n`;
  const PLACE = '4706.0000,N,00912.0000,E';
  const rmc = (clock, day = '040526', status = 'A') =>
    sentence(`GPRMC,${clock},${status},${PLACE},10.0,90.0,${day},,`);
  const gga = (clock) => sentence(`GNGGA,${clock},${PLACE},1,08,0.9,545.4,M,46.9,M,,`);
  const MOVING = { vehicleId: 'ride', ...HERE, speed: 18.52, heading: 90 };

  it.each([
    ['a sentence', rmc('100000.000')],
    ['one with no checksum', rmc('100000').replace(/\*../, '')],
    ["one after a logger's tag", `# log\nNMEA,${rmc('100000').trim()},1777888800000`],
    ['one among binary messages', Buffer.from(`\xb5b\x01\0\xff${rmc('100000')}\xb5b`, 'latin1')],
    ['one after a cold start', rmc('000012', '060180', 'V') + rmc('100000')],
  ])('gives a position from %s', async (_, log) => expect(await positions(log)).toEqual([MOVING]));

  it('joins the sentences of a moment, and dates the others across midnight', async () => {
    const log = gga('235958') + gga('235959') + rmc('235959') + sentence('GPGSV,1,1,00') + gga('000000');
    for (const partBytes of [7, 1000]) {
      expect(await positions(log, { partBytes })).toMatchObject([
        { timestamp: '2026-05-04T23:59:58.000Z' },
        { timestamp: '2026-05-04T23:59:59.000Z', speed: 18.52, attributes: { satellites: 8 } },
        { timestamp: '2026-05-05T00:00:00.000Z' },
      ]);
    }
  });

  it('takes a lost fix for a fault, and rejects a garbled sentence', async () => {
    const file = await read(
      rmc('100000') + rmc('100001', '040526', 'V') + rmc('100002').replace('4706', '4806'),
    );
    expect(file.positions).toMatchObject([MOVING, { signOfLife: 'fault' }]);
    expect(file.rejected).toEqual(['line 3: its checksum is wrong']);
  });

  it('is refused with no date', () =>
    expect(read(gga('100000') + rmc('100001', ''))).rejects.toThrow('no date'));
});

describe('KML', () => {
  it.each([
    ['an undeclared prefix', kml(placemark()).replace('<Document', '<Document xsi:schemaLocation="a b"')],
    ['an undeclared element', kml(`<gx:Tour/>${placemark()}`)],
    ['a bare ampersand and an entity of HTML', kml(`<name>R&D &nbsp; & more</name>${placemark()}`)],
    ['padding around it', `\n <?xml version="1.0"?>${kml(placemark())}\0\0\0`],
    ['a prefix on everything', kml(placemark()).replace(/<\/?/g, '$&kml:')],
    ['no root of its own', `<Folder>${placemark()}</Folder>`],
  ])('is read with %s', async (_, text) => expect(await fences(text)).toMatchObject([YARD]));

  it('says that it only links to its data, or to more of it', async () => {
    const outside = link('https://example.com/map.kml');
    for (const reader of [fences, read])
      await expect(reader(kml(outside))).rejects.toThrow(
        'only links to its data: download "https://example.com/map.kml"',
      );
    expect((await fences(kml(outside + placemark()))).warnings).toEqual([
      expect.stringContaining('links to more data'),
    ]);
  });

  it('gives positions from a track and from a point with a time', async () => {
    const when = `<when>${TEN}</when>`;
    const track = `<gx:Track>${when}${when}<gx:coord>9.2 47.1 0</gx:coord><gx:coord/></gx:Track>`;
    const point = '<Point><coordinates>9.2,47.1</coordinates></Point>';
    const text = kml(
      placemark('Run', track) +
        placemark('Stop', `<TimeStamp>${when}</TimeStamp>${point}`) +
        placemark('Pin', point),
    );
    expect(await positions(text)).toEqual([
      { vehicleId: 'ride', ...HERE, attributes: { track: 'Run' } },
      { vehicleId: 'ride', ...HERE, attributes: { name: 'Stop' } },
    ]);
    await expect(read(kml(placemark('Run', track.replace(when, ''))))).rejects.toThrow(
      '1 times and 2 places',
    );
  });
});

describe('JSON with a deeper list', () => {
  const point = {
    type: 'Feature',
    geometry: { type: 'Point', coordinates: [9.2, 47.1] },
    properties: { timestamp: TEN },
  };
  const e7 = { latitudeE7: 471e6, longitudeE7: 92e6 };
  const message = { _type: 'location', lat: 47.1, lon: 9.2, tst: 1777888800 };
  const row = { id: 'van', time: TEN, lat: 47.1, lon: 9.2 };

  it.each([
    ["Google's records", { locations: [{ ...e7, timestampMs: '1777888800000' }] }, 'ride'],
    [
      "Google's timeline",
      {
        semanticSegments: [
          { visit: { topCandidate: {} } },
          { timelinePath: [{ point: '47.1°, 9.2°', time: TEN }] },
        ],
      },
      'ride',
    ],
    [
      'its raw signals',
      {
        semanticSegments: [],
        rawSignals: [{ wifiScan: {} }, { position: { LatLng: '47.1°, 9.2°', timestamp: TEN } }],
      },
      'ride',
    ],
    [
      "an iPhone's timeline",
      [
        {
          startTime: '2026-05-04T11:30:00+02:00',
          timelinePath: [{ point: 'geo:47.1,9.2', durationMinutesOffsetFromStartTime: '30' }],
        },
      ],
      'ride',
    ],
    [
      "Google's journeys",
      { timelineObjects: [{ activitySegment: { startLocation: e7, duration: { startTimestamp: TEN } } }] },
      'ride',
    ],
    ['Overland', { locations: [point] }, 'ride'],
    ["OwnTracks' recorder", { count: 1, data: [message] }, 'ride'],
    [
      'its .rec file',
      `2026-05-04T10:00:00Z\t*   \t${JSON.stringify({ ...message, topic: 'owntracks/jo/phone' })}\n2026-05-04T10:00:01Z\tlwt \t{"_type":"lwt"}`,
      'jo/phone',
    ],
    [
      'GTFS-realtime',
      { entity: [{ vehicle: { vehicle: { id: 'bus' }, timestamp: '1777888800', position: HERE } }] },
      'bus',
    ],
    ["any API's reply", { errors: [], result: { fleet: [row] } }, 'van'],
  ])('gives the position in %s', async (_, document, vehicleId) => {
    expect(await read(document)).toMatchObject({ positions: [{ vehicleId, ...HERE }], rejected: [] });
  });

  it('needs a mapping to choose among lists, which a server follows too', async () => {
    const document = { vans: [row], depots: [row], days: [{ rows: [row] }, { rows: [row] }] };
    await expect(read(document)).rejects.toThrow('2 lists of places (vans, depots)');
    await expect(read(document, { mapping: { list: 'cars' } })).rejects.toThrow('names the list "cars"');
    const mapping = { list: 'days.*.rows' };
    expect(await positions(document, { mapping })).toHaveLength(2);
    const reader = new PositionReader({ receivedAtMs: Date.UTC(2027, 0), timeZone: 'UTC', mapping });
    reader.addText(JSON.stringify(document));
    expect(reader.finish().vehicleIds).toEqual(['van', 'van']);
  });

  it('gives the zones of GBFS, and takes none of their rules for ours', async () => {
    const rules = [{ ride_through_allowed: false }];
    const properties = { name: [{ text: 'Yard', language: 'en' }], end: TEN, rules };
    const found = await fences({
      data: { geofencing_zones: { features: [{ type: 'Feature', geometry: YARD.geometry, properties }] } },
    });
    expect(found).toMatchObject([{ ...YARD, rule: 'watch', endsAt: TEN, properties: { gbfsRules: rules } }]);
    expect(found.warnings).toEqual([expect.stringContaining('only watched')]);
  });

  it('gives one layer of TopoJSON', async () => {
    const layer = (arcs) => ({
      type: 'GeometryCollection',
      geometries: [{ type: 'Polygon', arcs, properties: { name: 'Yard' } }],
    });
    const topology = (objects, arcs = [RING]) => ({ type: 'Topology', objects, arcs });
    expect(await fences(topology({ yards: layer([[0]]) }))).toMatchObject([YARD]);
    const two = topology({ yards: layer([[0]]), broken: layer([[5]]) });
    await expect(fences(two)).rejects.toThrow('--layer among "yards", "broken"');
    await expect(fences(two, { layer: 'broken' })).rejects.toThrow('an arc that is missing');
    const repeated = topology({ yards: layer([Array(2000).fill(0)]) }, [Array(2000).fill([1, 1])]);
    await expect(fences(repeated)).rejects.toThrow('too large');
  });
});

describe('a table of positions', () => {
  it.each([
    'ID,ais_pos_timestamp,longitude,latitude\nvan,2026-05-04 10:00,9.2,47.1',
    'sVehicle Name,sDate,dLongitude,dLatitude\nvan,2026-05-04 10:00:00 a.m.,9.2,47.1',
    'X;Y;tracker;t\n9.2;47.1;van;2026-05-04 10:00:00+00',
    'Plate No,created_at,pos_lng,pos_lat,travel_time\nvan,1777888800,9.2,47.1,12',
    `// Logger 2.1\n${'# setting: on, off\n'.repeat(100)}#id,time,lat,lon\n# start of day\nvan,${TEN},47.1,9.2\n# end,,,`,
  ])('is read as it was exported: %#', async (text) => {
    expect(await read(text)).toMatchObject({ positions: [{ vehicleId: 'van', ...HERE }], rejected: [] });
  });

  it('says what it took for what, and does not choose between two', async () => {
    expect((await read(`id,t,lat,lon\n#1,${TEN},47.1,9.2`)).notes).toEqual([
      expect.stringContaining('"t" as timestamp'),
    ]);
    await expect(read(`id,time,from_lat,from_lon,to_lat,to_lon\n1,${TEN},1,1,2,2`)).rejects.toThrow(
      'no column is the latitude',
    );
  });

  it('does not take a count of its rows for the vehicle, unless a mapping does', async () => {
    const text = `id,user_id,time,lat,lon\n${[0, 1, 2].map((id) => `${id},jo,${TEN},47.1,9.2\n`).join('')}`;
    const idsOf = async (options) => (await positions(text, options)).map(({ vehicleId }) => vehicleId);
    expect(await idsOf()).toEqual(['jo', 'jo', 'jo']);
    expect(await idsOf({ mapping: { vehicleId: 'id' } })).toEqual(['0', '1', '2']);
  });
});

describe('fences', () => {
  const CIRCLE = { name: 'Yard', geometry: { type: 'Point', coordinates: [9.2, 47.1] }, radiusMeters: 65 };

  it.each([
    ['flat JSON', [{ id: 1, name: 'Yard', lat: 47.1, lng: 9.2, radius: 65 }]],
    [
      'JSON with a centre',
      { result: { zones: [{ name: 'Yard', center: { lat: 47.1, lng: 9.2 }, radius: '65 m' }] } },
    ],
    ['a table with no header', 'Yard,47.1,9.2,65', { name: 1, latitude: 2, longitude: 3, radius: 4 }],
    [
      'a table with other names',
      'Ort,B,L,R,name\nYard,47.1,9.2,0.065,x',
      { name: 'Ort', latitude: 'B', longitude: 'L', radiusKm: 'R' },
    ],
    [
      'a deep list',
      { a: { b: [{ n: 'Yard', at: [9.2, 47.1] }] } },
      { list: 'a.b', name: 'n', latitude: 'at.1', longitude: 'at.0', radius: { value: 65 } },
    ],
    [
      'Features',
      { type: 'Feature', geometry: CIRCLE.geometry, properties: { n: 'Yard', r: 65 } },
      { name: 'properties.n', radius: 'properties.r' },
    ],
  ])('are circles in %s', async (_, content, mapping) =>
    expect(await fences(content, { mapping })).toMatchObject([CIRCLE]),
  );

  it('lose no first row of WKT to a header that is not there', async () => {
    const rows = [1, 2].map((north) => `Yard,"POLYGON ((0 0, 1 0, 1 ${north}))"`);
    expect(await fences(rows.join('\n'))).toHaveLength(2);
  });

  const parts = JSON.parse('[[[9.2,47.1],[9.3,47.1]],[[9.5,47.1],[9.6,47.1]]]');
  const lines = parts.map((line) => `<LineString><coordinates>${line.join(' ')}</coordinates></LineString>`);
  it.each([
    ['GeoJSON', { geometry: { type: 'MultiLineString', coordinates: parts } }],
    ['WKT', 'wkt\n"MULTILINESTRING ((9.2 47.1, 9.3 47.1), (9.5 47.1, 9.6 47.1))"'],
    ['KML', kml(placemark('Route', `<MultiGeometry>${lines.join('')}</MultiGeometry>`))],
  ])('are one corridor, with its gap, from a line in several parts in %s', async (_, content) => {
    const [{ geometry, radiusMeters }, ...others] = await fences(content, { radiusMeters: 50 });
    const shape = createShape(geometry, radiusMeters);
    expect([others, [9.25, 9.4, 9.55].map((longitude) => shape.contains(47.1, longitude))]).toEqual([
      [],
      [true, false, true],
    ]);
  });

  const outline = (...longitudes) => ({
    geometry: {
      type: 'Polygon',
      coordinates: [longitudes.map((longitude, index) => [longitude, -37 + index])],
    },
  });
  it.each([
    [
      [-211, -218, -207],
      [149, 142, 153],
    ],
    [
      [170, 190, 175],
      [170, -170, 175],
    ],
    [
      [729, 730, 728],
      [9, 10, 8],
    ],
  ])('are brought back from the longitudes %j', async (drawn, kept) => {
    const [{ geometry }] = await fences(outline(...drawn));
    expect(geometry.coordinates[0].map(([longitude]) => longitude)).toEqual([...kept, kept[0]]);
  });

  it.each([[[9.2, 192, 9.3]], [[-200, 200, 0]]])('are refused at the longitudes %j', (drawn) =>
    expect(fences(outline(...drawn))).rejects.toThrow('from -180 to 180'),
  );
});

it.each([
  ['SQLite format 3\0', /GeoPackage.*ogr2ogr/],
  ['\x0e\x10abcdef.FIT', /FIT.*gpsbabel -i garmin_fit/],
  ['<?xml version="1.0"?>\n<TrainingCenterDatabase>', /TCX.*gtrnctr/],
  ['<?xml version="1.0"?><wfs:FeatureCollection >', /GML.*ogr2ogr/],
  ['{"geometryType":"esriGeometryPolygon","features":[]}', /Esri JSON.*ogr2ogr/],
  ['\xd0\xcf\x11\xe0', /XLS.*soffice/],
  ['(\xb5/\xfd', /unzstd/],
  ['<!DOCTYPE html><html>', /web page/],
  [fixture('yards.dbf').toString('latin1'), /its \.shp file/],
])('a format that is not read is named, with the way out: %#', (start, message) =>
  expect(fences(Buffer.from(start, 'latin1'))).rejects.toThrow(message),
);
