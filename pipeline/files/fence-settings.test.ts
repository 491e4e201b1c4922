import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Fence } from '../../schemas/fence.ts';
import { readFenceFile } from './fence-file.ts';
import { fileOf } from './input-file.ts';
import { readRecordsFile } from './records-file.ts';

const geometry = { type: 'Point', coordinates: [9.2, 47.1] };
const asText = (value) => (typeof value === 'object' ? JSON.stringify(value) : String(value));
const csvRow = (cells) => cells.map((cell) => `"${asText(cell).replaceAll('"', '""')}"`).join(',');

/** Each writes one circle with these fields. */
const FORMATS = {
  'a Feature': (fields) => JSON.stringify({ type: 'Feature', geometry, properties: fields }),
  "a Feature's own members": (fields) => JSON.stringify({ type: 'Feature', geometry, ...fields }),
  CSV: (fields) =>
    `${csvRow(['lat', 'lon', ...Object.keys(fields)])}\n${csvRow([47.1, 9.2, ...Object.values(fields)])}`,
  KML: (fields) => {
    const data = Object.entries(fields).map(
      ([name, value]) => `<Data name="${name}"><value>${asText(value)}</value></Data>`,
    );
    const point = '<Point><coordinates>9.2,47.1</coordinates></Point>';
    return `<kml><Placemark><ExtendedData>${data.join('')}</ExtendedData>${point}</Placemark></kml>`;
  },
};

async function read(text, options = {}) {
  const warnings = [];
  const file = await readRecordsFile(fileOf(text));
  const { fences } = await readFenceFile(file, {
    timeZone: 'UTC',
    warn: (warning) => warnings.push(warning),
    ...options,
  });
  return { fence: fences[0], warnings };
}

const EVERY_SETTING = {
  id: 'yard',
  name: 'Yard',
  rule: 'keep-out',
  radiusMeters: 80.5,
  vehicles: ['van-1', 'a, b'],
  tags: ['night'],
  where: { route: '7', battery: { lt: 20 } },
  marginMeters: 0,
  confirmSeconds: 5,
  dwellSeconds: 600,
  speedLimitKmh: 30,
  silentSeconds: 900,
  crossings: true,
  movement: true,
  idleSeconds: 300,
  alarms: true,
  startsAt: '2026-05-04T10:00:00.000Z',
  endsAt: '2026-06-04T10:00:00.000Z',
  schedule: { timeZone: 'Europe/Vienna', windows: [{ days: ['mon'], from: '22:00', to: '06:00' }] },
  notify: [{ email: 'ops@example.com', types: ['breach'] }],
};

const WITHOUT_GEOMETRY = [
  { everywhere: true },
  { around: { tags: ['truck'] }, radiusMeters: 100, maxAgeSeconds: 30 },
];

it.each(WITHOUT_GEOMETRY)('reads %j from a record with no geometry', async (fields) => {
  const texts = [
    JSON.stringify(fields),
    JSON.stringify({ type: 'Feature', geometry: null, properties: fields }),
    `${csvRow(['wkt', ...Object.keys(fields)])}\n${csvRow(['', ...Object.values(fields)])}`,
  ];
  for (const text of texts) expect(await read(text)).toMatchObject({ fence: fields, warnings: [] });
});

it("keeps a place's own where, around and max_age as its properties", async () => {
  const properties = { where: 'north gate', around: 1900, max_age: 12 };
  const { fence } = await read(FORMATS.CSV(properties), { radiusMeters: 50 });
  expect(fence.properties).toEqual(properties);
  await expect(read(FORMATS.CSV({ where: 'route=7', radius: 5 }))).rejects.toThrow(/must be a JSON object/);
});

it('has a sample of every setting', () => {
  const sampled = [EVERY_SETTING, ...WITHOUT_GEOMETRY].flatMap(Object.keys);
  expect([...new Set(sampled), 'owner', 'geometry', 'properties'].sort()).toEqual(
    Object.keys(Fence.properties).sort(),
  );
});

describe.each(Object.entries(FORMATS))('settings in %s', (_format, write) => {
  const readFields = (fields, options = {}) => read(write(fields), { radiusMeters: 50, ...options });

  it('give the fence that JSON does', async () => {
    const expected = { fence: { ...EVERY_SETTING, geometry }, warnings: [] };
    expect(await read(JSON.stringify(expected.fence))).toEqual(expected);
    expect(await readFields(EVERY_SETTING)).toEqual(expected);
  });

  it.each([
    [{ vehicles: 'van-1' }, { vehicles: ['van-1'] }],
    [{ Vehicles: 'van-1; 007' }, { vehicles: ['van-1', '007'] }],
    [{ vehicles: 12 }, { vehicles: ['12'] }],
    [{ tags: 'night, cold' }, { tags: ['night', 'cold'] }],
    [{ RULE: 'Keep Out' }, { rule: 'keep-out' }],
    [{ radius: '0.5 km' }, { radiusMeters: 500 }],
    [{ radius_km: 1.1 }, { radiusMeters: 1100 }],
    [{ 'Radius (km)': '200 m' }, { radiusMeters: 200 }],
    [{ radius: 100, radius_unit: 'ft' }, { radiusMeters: 30.48 }],
    [{ Unit: 'miles', radius: 2 }, { radiusMeters: 3218.688 }],
    [{ radius_m: 2, unit: 'km' }, { radiusMeters: 2 }],
    [{ 'Speed limit (mph)': 25 }, { speedLimitKmh: 40.2336 }],
    [{ speed_limit: '25 mph' }, { speedLimitKmh: 40.2336 }],
    [{ speedLimitKmh: '30 km/h' }, { speedLimitKmh: 30 }],
    [{ speed_limit: 10, speed_limit_units: 'knots' }, { speedLimitKmh: 18.52 }],
    [
      { dwell_minutes: 5, silent: '2 h' },
      { dwellSeconds: 300, silentSeconds: 7200 },
    ],
    [{ crossings: 'Yes' }, { crossings: true }],
    [{ ends_at: 20260504 }, { endsAt: '2026-05-04T00:00:00.000Z' }],
    [
      { notify_email: 'a@example.com; b@example.com', notify_sms: '+1 512 555 0100' },
      { notify: [{ email: 'a@example.com' }, { email: 'b@example.com' }, { sms: '+15125550100' }] },
    ],
  ])('read %j', async (fields, expected) => {
    expect(await readFields(fields)).toMatchObject({ fence: expected, warnings: [] });
  });

  it.each([
    [{ rule: 'keep-ot' }, /rule must be one of watch, keep-in, keep-out, but is "keep-ot".*--plain-fields/],
    [{ dwellSeconds: 'soon' }, /dwellSeconds must be a number of ms, s, min, h, day/],
    [{ dwellSeconds: -5 }, /dwellSeconds must be > 0/],
    [{ radius: '5 furlongs' }, /radius must be a number of m, km/],
    [{ radius: '1,000 m' }, /thousands or a fraction/],
    [{ radius: 5, radius_unit: 'furlongs' }, /cannot be the unit of radius/],
    [{ radiusMeters: 5, radius_unit: 'km' }, /cannot be the unit of radiusMeters/],
    [{ endsAt: 'next week' }, /endsAt must be ISO 8601/],
    [{ endsAt: 46095 }, /endsAt must be a date/],
    [{ schedule: 'dawn to dusk' }, /schedule must be a JSON object/],
    [{ notify: 'ops@example.com' }, /notify must be a JSON list/],
    [{ vehicles: '["van-1"' }, /not valid JSON/],
    [{ crossings: 'often' }, /crossings must be boolean/],
  ])('refuse %j', async (fields, message) => {
    await expect(readFields(fields)).rejects.toThrow(message);
  });

  it.each([
    [{ speed_limit: 30 }, /"speed_limit" .* states no unit/],
    [{ dwelSeconds: 30 }, /looks like dwellSeconds/],
    [{ radious: 30 }, /looks like radiusMeters/],
    [{ vehicle_ids: 'van-1' }, /looks like vehicles/],
    [{ 'Valid until': '2024-01-01' }, /looks like endsAt/],
    [{ radius: 50, radius_ft: 10 }, /"radius" sets radiusMeters already/],
  ])('report %j', async (fields, message) => {
    const { fence, warnings } = await readFields(fields);
    expect(warnings).toEqual([expect.stringMatching(message)]);
    expect(fence).toMatchObject({ radiusMeters: 50 });
    expect(Object.keys(fence).filter((name) => /dwell|speed|vehicles|ends/.test(name))).toEqual([]);
  });

  it('take any distance in any unit, wherever the unit stands', async () => {
    const units = fc.constantFrom(['m', 1], ['km', 1000], ['ft', 0.3048], ['yd', 0.9144], ['mi', 1609.344]);
    const property = fc.asyncProperty(
      fc.integer({ min: 1, max: 99_999 }),
      units,
      async (hundredths, [unit, meters]) => {
        const amount = hundredths / 100;
        for (const fields of [
          { radius: `${amount} ${unit}` },
          { [`radius_${unit}`]: amount },
          { radius: amount, unit },
        ])
          expect((await readFields(fields)).fence.radiusMeters).toBeCloseTo(amount * meters, 6);
      },
    );
    await fc.assert(property, { seed: 3, numRuns: 25 });
  });
});

it.each(['a Feature', 'CSV', 'KML'])('keeps the fields of %s that are listed as plain', async (format) => {
  const fields = { rule: 'No parking', radius: 'wide' };
  expect(
    await read(FORMATS[format](fields), { plainFields: ['Rule', 'radius'], radiusMeters: 5 }),
  ).toMatchObject({
    fence: { rule: 'watch', radiusMeters: 5, properties: fields },
    warnings: [],
  });
});

it("reads a tether's distance in its unit", async () => {
  for (const columns of [
    'distance,distance_unit\nvan,1,2,1.5,km',
    'Distance (km)\nvan,1,2,1.5',
    'distance\nvan,1,2,1.5 km',
  ])
    expect((await read(`vehicleId,lat,lon,${columns}`)).fence).toMatchObject({
      id: 'tether:van',
      radiusMeters: 1500,
    });
});

it.each([
  'lat,N/S,lon,E/W,radius\n33.46,S,70.66,W,5',
  'radius,NS,EW,lat,lon\n5,South,west,-33.46,70.66',
  'stop_lat,stop_lon,stop_lat_dir,stop_lon_dir,radius\n33.46,70.66,S,W,5',
  'lat,,lon,,radius\n33.46,S,70.66,W,5',
  'lat,lon,radius\n33.46 S,70.66 W,5',
  'vehicleId,Latitude,Lat hemisphere,Longitude,Lon hemisphere,distance\nvan,33.46,S,70.66,W,5',
])('finds the hemispheres in %j', async (text) => {
  const { fence, warnings } = await read(text);
  expect([fence.geometry.coordinates, fence.properties, warnings]).toEqual([[-70.66, -33.46], undefined, []]);
});

it.each(['-33.46,N', '33.46,X', '33.46,W'])('refuses the latitude %s', async (cells) => {
  await expect(read(`lat,N/S,lon,radius\n${cells},70,5`)).rejects.toThrow(
    /row 2: .*its hemisphere cannot be/,
  );
});

it('takes a unit from the nameless column after its number', async () => {
  const { fence } = await read('lat,lon,radius,,speed limit,Unnamed: 5\n1,2,0.5,km,25,mph');
  expect(fence).toMatchObject({ radiusMeters: 500, speedLimitKmh: 40.2336 });
});

it('tells a row of totals from a place called Total', async () => {
  const rows = 'name,lat,lon,radius\nA,10.5,20,50\nB,11,21,50';
  await expect(read(`${rows}\nTotal,21.5,41,100`)).rejects.toThrow(/row 4: it is a row of totals/);
  expect(await read(`${rows}\nTotal,10.7,20.4,50`)).toMatchObject({ warnings: [] });
});

it("reads a vehicle's id that a spreadsheet wrote as 12.0 as a table of positions does", async () => {
  expect((await read('lat,lon,radius,vehicles\n1,2,3,12.0')).fence.vehicles).toEqual(['12']);
});

it('refuses a GPX file, which has no place for settings', async () => {
  await expect(read('<gpx><trk><trkseg><trkpt lat="1" lon="2"/></trkseg></trk></gpx>')).rejects.toThrow(
    /not for fences/,
  );
});

it('gives a fence with no id the id that earlier imports gave it', async () => {
  const fields = { radius: 50, notify_email: 'ops@example.com', dwellSeconds: 60, site: 7 };
  expect((await read(FORMATS.CSV(fields))).fence.id).toBe('9f74207e5d6f236d');
  expect((await read(FORMATS['a Feature']({ site: 7, radius: 50, dwellSeconds: 60 }))).fence.id).toBe(
    '25d595b82c54e666',
  );
});
