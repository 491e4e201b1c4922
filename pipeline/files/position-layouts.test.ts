import { describe, expect, it } from 'vitest';
import { plainMessage } from '../positions/plain-message.ts';
import { PositionRow } from '../stream/blocks/position-block.ts';
import { fileOf } from './input-file.ts';
import { readPositionFile } from './position-file.ts';

const TIME = '2026-05-04T10:00:00.000Z';
const SECONDS = Date.parse(TIME) / 1000;
const fix = { vehicleId: 'van', latitude: 47.1, longitude: 9.2, timestamp: TIME };

async function read(lines, options = {}) {
  const text = [lines].flat().map((line) => (typeof line === 'string' ? line : JSON.stringify(line)));
  const { positions, rejected, notes } = await readPositionFile(fileOf(text.join('\n')), {
    receivedAtMs: Date.UTC(2027, 0),
    timeZone: 'UTC',
    needsTimes: true,
    keepsAttributes: true,
    defaultVehicleId: 'van',
    fileName: 'log',
    ...options,
  });
  const rows = positions.vehicleIds.map((_, row) => plainMessage(new PositionRow().read(positions, row)));
  return { rows, rejected: rejected.examples, notes };
}

const first = async (lines, options = {}) => (await read(lines, options)).rows[0];

describe('a hemisphere in a field of its own', () => {
  const south = { ...fix, latitude: -33.46, longitude: -70.66 };

  it.each([
    ['time,LATITUDE,N/S,LONGITUDE,E/W', '33.46,S,70.66,W'],
    ['time,lat,lon,lat_dir,lon_dir', '33.46,70.66,South,west'],
    ['time,lat,,lon,', '33.46,s,70.66,w'],
    ['time,lat,h1,lon,h2', '-33.46,S,70.66,W'],
  ])('gives the sign under %s', async (header, cells) => {
    expect(await first([header, `${TIME},${cells}`])).toEqual(south);
  });

  it.each([
    ['time,lat,N/S,lon', '33.46,S,70.66', 'longitude is read as east'],
    ['time,lat,N/S,lon,E/W', '33.46,,70.66,W', 'latitude is read as north'],
  ])('says so if only one is given under %s', async (header, cells, said) => {
    expect((await read([header, `${TIME},${cells}`])).notes).toEqual([expect.stringContaining(said)]);
  });

  it('gives the sign in JSON', async () => {
    const photo = { time: TIME, GPSLatitude: 33.46, GPSLatitudeRef: 'S', GPSLongitude: 70.66 };
    expect(await first({ ...photo, GPSLongitudeRef: 'W' })).toEqual(south);
  });

  it('is refused where it contradicts the sign', async () => {
    await expect(read(['time,lat,N/S,lon', `${TIME},-33.46,N,9`])).rejects.toThrow(/hemisphere is "N"/);
  });

  it('is not the way that a bus is going', async () => {
    expect(await first(['time,lat,lon,direction', `${TIME},47.1,9.2,W`])).toEqual({
      ...fix,
      attributes: { direction: 'W' },
    });
  });
});

describe('a compact date and time', () => {
  const timeOf = async (cells, options = {}, header = 'DATE,TIME') =>
    (await first([`${header},lat,lon`, `${cells},1,1`], options)).timestamp;

  it.each([
    ['2026-05-04,173418', undefined, '17:34:18.000'],
    ['20260504,81500', undefined, '08:15:00.000'],
    ['20260504,173418.50', undefined, '17:34:18.500'],
    ['04.05.2026,17.34.18', undefined, '17:34:18.000'],
    ['260504,173418', 'ymd', '17:34:18.000'],
    ['040526,000000', 'dmy', '00:00:00.000'],
    ['05042026,17:34', 'mdy', '17:34:00.000'],
    ['26/05/04,17:34', 'ymd', '17:34:00.000'],
    [',260504173418', 'ymd', '17:34:18.000'],
    [',202605041734', undefined, '17:34:00.000'],
    [`2026-05-04,${SECONDS}`, undefined, '10:00:00.000'],
  ])('%s is read', async (cells, dateOrder, clock) => {
    expect(await timeOf(cells, { dateOrder })).toBe(`2026-05-04T${clock}Z`);
  });

  it('is read from the numbers of JSON', async () => {
    expect(await first({ date: 20260504, time: 100000, lat: 47.1, lon: 9.2 })).toEqual(fix);
    expect(await first({ time: 20260504100000, lat: 47.1, lon: 9.2 })).toEqual(fix);
  });

  it.each([
    ['DATE,TIME', '260504,173418', /could have the year.*--date-order/s],
    ['DATE,TIME', '040426,173418', /could have the year/],
    ['DATE', '260504', /could have the year/],
    ['TIME', '260504173418', /could have the year/],
    ['DATE,TIME', '2026-05-04,1734', /no clear time of day/],
    ['DATE,TIME', '2026-05-04,', /has no time of day/],
    ['DATE,TIME', ',173418', /timestamp/],
    ['Datum,TIME', '2026-05-04,173418', /time of day with no date/],
  ])('under %s is refused for %s', async (header, cells, message) => {
    await expect(timeOf(cells, {}, header)).rejects.toThrow(message);
  });

  it('may have its date named by a mapping, and is UTC if its name says so', async () => {
    expect(await timeOf('2026-05-04,100000', { mapping: { date: 'Datum' } }, 'Datum,TIME')).toBe(TIME);
    expect(await timeOf('2026-05-04,100000', { timeZone: 'Asia/Tokyo' }, 'UTC DATE,UTC TIME')).toBe(TIME);
  });
});

describe('a unit beside its number', () => {
  it.each([
    ['speed', '72.5 km/h', { speed: 72.5 }],
    ['speed_kmh', '10mph', { speed: 16.09 }],
    ['speed', '"10,5 m/s"', { speed: 37.8 }],
    ['speed,speed_unit', '10,knots', { speed: 18.52 }],
    ['unit,speed', 'MPH,10', { speed: 16.09 }],
    ['speed,', '10,kn', { speed: 18.52 }],
    ['heading,accuracy', '90°,10 ft', { heading: 90, accuracy: 3.05 }],
    ['speed', 'N/A', {}],
    ['speed,speed_unit', '10,ft/s', { attributes: { speed: 10, speed_unit: 'ft/s' } }],
  ])('is read under %s from %s', async (header, cells, expected) => {
    expect(await first([`time,lat,lon,${header}`, `${TIME},47.1,9.2,${cells}`])).toEqual({
      ...fix,
      ...expected,
    });
  });
});

describe('a fix that is marked invalid', () => {
  const fault = { vehicleId: 'van', signOfLife: 'fault', timestamp: TIME };

  it.each([
    ['valid', 'FALSE', 'TRUE'],
    ['VALID', 'No fix', 'SPS'],
    ['VALID', 'Ｎｏ ｆｉｘ.', 'SPS.'],
    ['GPS status', 'V', 'A'],
    ['fix_quality', '0', '2'],
  ])('under %s is a sign of life', async (name, bad, good) => {
    const { rows, notes } = await read([
      `time,lat,lon,${name}`,
      `${TIME},47.1,9.2,${bad}`,
      `${TIME},47.1,9.2,${good}`,
    ]);
    expect([rows, notes]).toEqual([[fault, fix], []]);
  });

  it('in GPX is a sign of life', async () => {
    const point = `<trkpt lat="1" lon="1"><time>${TIME}</time><fix>none</fix></trkpt>`;
    expect(await first(`<gpx><trk><trkseg>${point}</trkseg></trk></gpx>`)).toEqual(fault);
  });
});

describe('a known layout', () => {
  const TRACCAR = [
    'id,deviceId,protocol,serverTime,fixTime,valid,latitude,longitude,speed,course,batteryLevel,battery',
    `1,van,gt06,2026-05-04 10:00:09,${TIME},true,47.1,9.2,40,90,80,3.9`,
  ];
  const position = { latitude: 47.1, longitude: 9.2, speed: 10, bearing: 90 };

  it.each([
    [
      "Traccar's export",
      TRACCAR,
      { speed: 74.08, heading: 90, attributes: { battery: 80, batteryVolts: 3.9 } },
    ],
    [
      "Traccar's forwarded",
      {
        device: { id: 7, uniqueId: 'van' },
        position: { ...position, fixTime: TIME, attributes: { io1: 1 } },
      },
      { speed: 18.52, attributes: { io1: 1 } },
    ],
    [
      'OwnTracks',
      { _type: 'location', lat: 47.1, lon: 9.2, tst: SECONDS, vel: 30, acc: 8, batt: 5 },
      { speed: 30, accuracy: 8, attributes: { battery: 5 } },
    ],
    [
      'AIS',
      ['MMSI,BaseDateTime,LAT,LON,SOG,COG,Heading', `van,${TIME},47.1,9.2,10,90,511`],
      { speed: 18.52, heading: 90 },
    ],
    ['GPSLogger', ['time,lat,lon,speed,satellites,provider', `${TIME},47.1,9.2,20,9,gps`], { speed: 72 }],
    [
      "GPSLogger's GeoJSON",
      {
        type: 'Feature',
        geometry: { type: 'Point', coordinates: [9.2, 47.1] },
        properties: { time: TIME, time_long: SECONDS * 1000, provider: 'gps', speed: 20 },
      },
      { speed: 72 },
    ],
    [
      'Overland',
      [
        'timestamp,lat,lon,speed,horizontal_accuracy,vertical_accuracy,battery_state',
        `${TIME},47.1,9.2,20,5,3,full`,
      ],
      { speed: 72, accuracy: 5 },
    ],
    [
      'GTFS-realtime',
      [
        'id,vehicle.vehicle.id,vehicle.timestamp,vehicle.position.latitude,vehicle.position.longitude,vehicle.position.speed',
        `e1,van,${SECONDS},47.1,9.2,10`,
      ],
      { speed: 36 },
    ],
    [
      'GTFS-realtime',
      { id: 'e1', vehicle: { vehicle: { id: 'van' }, timestamp: `${SECONDS}`, position } },
      { speed: 36, heading: 90 },
    ],
    [
      'GTFS-realtime',
      ['trip_id,timestamp,position_latitude,position_longitude,position_speed', `t,${SECONDS},47.1,9.2,10`],
      { speed: 36 },
    ],
    [
      'GTFS-realtime',
      ['trip_id,current_status,timestamp,lat,lon,speed', `t,2,${SECONDS},47.1,9.2,10`],
      { speed: 36 },
    ],
    [
      'a Columbus logger',
      [
        'INDEX,TAG,DATE,TIME,LATITUDE N/S,LONGITUDE E/W,SPEED',
        '1\0\0,T,260504,100000,47.100000N,009.200000E,20\0\0',
      ],
      { speed: 20 },
    ],
  ])('%s is read in its own units, and named', async (name, lines, expected) => {
    const { rows, notes } = await read(lines);
    expect(rows).toMatchObject([{ ...fix, ...expected }]);
    expect(notes).toEqual([expect.stringContaining(`layout of ${name}`)]);
  });

  it('is still known when columns were deleted from it', async () => {
    const lines = ['deviceTime,fixTime,valid,latitude,longitude,speed,course', `,${TIME},true,47.1,9.2,40,0`];
    expect((await first(lines)).speed).toBe(74.08);
  });

  it.each(['', ',satellites', ',provider'])(
    "knows GPSLogger's table by its first columns%s",
    async (last) => {
      const header = `time,lat,lon,elevation,accuracy,bearing,speed${last}`;
      const { rows, notes } = await read([header, `${TIME},47.1,9.2,400,5,0,20${last && ',9'}`]);
      expect(rows[0].speed).toBe(72);
      expect(notes).toEqual(['read in the layout of GPSLogger, whose speeds are in m/s.']);
    },
  );

  it("leaves JSON with the names of GPSLogger's first columns in km/h", async () => {
    const record = { time: TIME, lat: 47.1, lon: 9.2, elevation: 400, accuracy: 5, bearing: 0, speed: 20 };
    expect((await first(record)).speed).toBe(20);
  });

  it.each([
    { ...fix, tripId: 't', currentStatus: 'delivering' },
    { ...fix, horizontalAccuracy: 5, verticalAccuracy: 3, batteryState: 'full' },
    { ...fix, lat: 1, lon: 2, tst: 3 },
    { lat: 47.1, lon: 9.2, time: TIME, trip_id: 't', current_status: 'delivering' },
  ])('does not claim the plain position %j', async (record) => {
    const { rows, notes } = await read({ ...record, speed: 50 });
    expect(rows).toMatchObject([{ ...fix, speed: 50 }]);
    expect(notes).toEqual([]);
  });

  it.each(['invalid', 'Position validity'])('reports the column %s, which it does not read', async (name) => {
    const { notes } = await read([`time,lat,lon,${name}`, `${TIME},47.1,9.2,true`]);
    expect(notes).toEqual([expect.stringContaining(`"${name}" looks like the mark of a valid fix`)]);
  });

  it('gives way to the unit that the user states', async () => {
    expect((await first(TRACCAR, { speedUnit: 'kmh' })).speed).toBe(40);
    expect((await first(TRACCAR, { mapping: { speed: 'speed' } })).speed).toBe(40);
  });

  it('is not taken for a record that only shares its outer names', async () => {
    const own = { time: TIME, lat: 47.1, lon: 9.2, speed: 10, device: 'van', position: { rank: 3 } };
    expect(await first(own)).toEqual({ ...fix, speed: 10, attributes: { position: { rank: 3 } } });
  });

  it('reads the numbers by which AIS says "not available"', async () => {
    const lines = ['MMSI,time,LAT,LON,SOG,COG', `van,${TIME},47.1,9.2,102.3,360`, `van,${TIME},91,181,0,0`];
    expect((await read(lines)).rows).toEqual([
      fix,
      { vehicleId: 'van', signOfLife: 'fault', timestamp: TIME },
    ]);
  });

  it("does not take an OwnTracks region for its phone's place", async () => {
    const message = { lat: 47.1, lon: 9.2, tst: SECONDS };
    const { rows } = await read([
      { _type: 'location', ...message },
      { _type: 'waypoint', ...message, lat: 1 },
    ]);
    expect(rows).toEqual([fix]);
  });
});

describe('the notes on a file', () => {
  const notesOf = async (lines, options = {}) => (await read(lines, options)).notes;
  /** A vehicle that drives north at 72 km/h. */
  const drive = (speed, stepSeconds = 10) => [
    'time,lat,lon,speed',
    ...[0, 1, 2].map(
      (step) => `${SECONDS + step * stepSeconds},${47.1 + step * stepSeconds * 0.00018},9.2,${speed}`,
    ),
  ];

  it('name a column that looks like ours, and one whose values cannot be read', async () => {
    expect(await notesOf(['time,lat,lon,Speed (ft/s),heading', `${TIME},1,1,9,NE`])).toEqual([
      expect.stringMatching(/^"Speed \(ft\/s\)" looks like the speed.*--mapping/),
      '"heading" cannot be read in 1 record, where it has a value such as "NE".',
    ]);
    expect(await notesOf({ lat: 1, lon: 1, when: TIME }, { needsTimes: false })).toEqual([
      expect.stringMatching(/^"when" looks like the timestamp/),
    ]);
  });

  it.each([
    [20, {}, '3.6'],
    [44.7, {}, '1.6'],
    [72, { speedUnit: 'knots' }, '0.5'],
  ])('say that a speed of %s does not fit the distances', async (speed, options, ratio) => {
    expect(await notesOf(drive(speed), options)).toEqual([
      expect.stringMatching(`do not fit.* ${ratio} times`),
    ]);
  });

  it('say nothing of speeds that fit, nor of a road that may have wound between two fixes', async () => {
    for (const lines of [drive(72), drive(0), drive(130, 120)]) expect(await notesOf(lines)).toEqual([]);
    expect(await notesOf(drive(20), { speedUnit: 'mps' })).toEqual([]);
  });
});
