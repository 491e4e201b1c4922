import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readFenceFile } from './fence-file.ts';
import { fileOf } from './input-file.ts';
import { readRecordsFile } from './records-file.ts';

const read = async (text, options = {}) =>
  (await readFenceFile(await readRecordsFile(fileOf(text)), { timeZone: 'UTC', ...options })).fences;
const swapAxes = { convertPlace: (x, y) => [y, x] };

describe("Traccar's geofences", () => {
  const CIRCLE = 'CIRCLE (47.1 9.2, 150)';
  const POLYGON = 'POLYGON ((53.3 -6.3, 53.3 -6.2, 53.4 -6.2, 53.3 -6.3))';
  const corners = [
    [-6.3, 53.3],
    [-6.2, 53.3],
    [-6.2, 53.4],
    [-6.3, 53.3],
  ];
  const polygon = { geometry: { type: 'Polygon', coordinates: [corners] } };
  const json = (...fences) =>
    JSON.stringify(
      fences.map((fence, index) => ({
        id: index + 1,
        attributes: {},
        calendarId: 0,
        name: 'Yard',
        ...fence,
      })),
    );

  it.each([
    ['its API', json({ area: CIRCLE }, { area: POLYGON })],
    [
      'its table',
      `id,name,description,area,attributes,calendarid\n1,Yard,,"${CIRCLE}",{},\n2,Yard,,"${POLYGON}",{},NULL`,
    ],
    ['a table with more columns', `id,name,area,customer\n1,Yard,"${CIRCLE}",a\n2,Yard,"${POLYGON}",b`],
  ])('have the latitude first in %s', async (_source, text) => {
    expect(await read(text)).toMatchObject([
      { id: '1', name: 'Yard', geometry: { type: 'Point', coordinates: [9.2, 47.1] }, radiusMeters: 150 },
      { id: '2', ...polygon },
    ]);
  });

  it('are known by their columns alone, say so, and are not swapped twice', async () => {
    const text = `id,name,area\n1,Depot,"${POLYGON}"`;
    const warnings = [];
    expect(await read(text, { warn: (warning) => warnings.push(warning) })).toMatchObject([polygon]);
    expect(warnings).toEqual([expect.stringContaining('latitude first')]);
    expect(await read(text, swapAxes)).toMatchObject([polygon]);
  });

  it('are not guessed at in a file that could be either', async () => {
    const text = `id,area,customer\n1,"${POLYGON}",a`;
    await expect(read(text)).rejects.toThrow(/--swap-axes.*rename "area" to "wkt"/);
    expect(await read(text, swapAxes)).toMatchObject([polygon]);
    expect((await read(text.replace('area', 'wkt')))[0].geometry.coordinates[0][0]).toEqual([53.3, -6.3]);
    const [texan] = await read('id,name,area\n1,A,"POLYGON ((-97 30, -96 30, -96 31, -97 30))"');
    expect(texan.geometry.coordinates[0][0]).toEqual([-97, 30]);
  });

  it("give a line's width, and a speed limit in knots", async () => {
    const area = 'LINESTRING (47.1 9.2, 47.2 9.3)';
    const fences = await read(
      json(
        { area, attributes: { speedLimit: 0 } },
        { area, attributes: { polylineDistance: 60, speedLimit: 10 } },
      ),
    );
    expect(fences).toMatchObject([
      {
        geometry: {
          coordinates: [
            [9.2, 47.1],
            [9.3, 47.2],
          ],
        },
        radiusMeters: 25,
      },
      { radiusMeters: 60, speedLimitKmh: 18.52 },
    ]);
    expect(fences[0].speedLimitKmh).toBeUndefined();
    const [row] = await read(`id,area,attributes\n1,"${CIRCLE}","{""speedLimit"":10}"`);
    expect(row.speedLimitKmh).toBe(18.52);
  });

  it('are refused if a calendar or an altitude narrows them', async () => {
    const text = json({ area: CIRCLE, calendarId: 3 });
    await expect(read(text)).rejects.toThrow(/item 1: calendarId ties the fence to a calendar/);
    expect(await read(text, { plainFields: ['calendarId'] })).toMatchObject([
      { properties: { calendarId: 3 } },
    ]);
    await expect(read(json({ area: CIRCLE, attributes: { ceiling: 120 } }))).rejects.toThrow(/altitude/);
  });
});

describe("Azure Maps' geofences", () => {
  const site = (validityTime) =>
    JSON.stringify({
      type: 'Feature',
      geometry: { type: 'Point', coordinates: [9.2, 47.1] },
      properties: { geometryId: 'site-7', subType: 'Circle', radius: 200, validityTime },
    });
  const monday = { startTime: '2026-05-04T09:00:00', endTime: '2026-05-04T17:00:00' };

  it('have an id and an end', async () => {
    const text = site({ expiredTime: '2024-01-01T00:00:00' });
    expect(await read(text)).toMatchObject([
      { id: 'site-7', radiusMeters: 200, endsAt: '2024-01-01T00:00:00.000Z' },
    ]);
    expect((await read(text, { ignoresIds: true }))[0].id).not.toBe('site-7');
  });

  it.each([
    [monday, { from: '09:00', to: '17:00' }],
    [
      { ...monday, businessDayOnly: true },
      { days: ['mon', 'tue', 'wed', 'thu', 'fri'], from: '09:00', to: '17:00' },
    ],
    [
      { ...monday, recurrenceType: 'Weekly', endTime: '2026-05-05T01:59:59' },
      { days: ['mon'], from: '09:00', to: '02:00' },
    ],
  ])('are armed in the period %j', async (period, window) => {
    const [fence] = await read(site({ validityPeriod: [period] }), { timeZone: 'Europe/Vienna' });
    expect(fence.startsAt).toBe('2026-05-04T07:00:00.000Z');
    expect(fence.schedule).toEqual({ timeZone: 'Europe/Vienna', windows: [window] });
  });

  it('keep to the zone that a period states', async () => {
    const period = { startTime: '2026-05-04T09:00:00+02:00', endTime: '2026-05-04T17:00:00+02:00' };
    const [{ schedule }] = await read(site({ validityPeriod: [period] }), { timeZone: 'America/Chicago' });
    expect(schedule).toEqual({ timeZone: 'UTC', windows: [{ from: '07:00', to: '15:00' }] });
  });

  it.each([
    [[{ ...monday, recurrenceType: 'Monthly' }], /recurs "Monthly"/],
    [[{ ...monday, recurrenceFrequency: 2 }], /skips days/],
    [[{ ...monday, endTime: '2026-05-09T17:00:00' }], /24 hours/],
    [[monday, { startTime: '2026-07-01T18:00:00', endTime: '2026-07-01T19:00:00' }], /one start/],
  ])('are refused for the periods %j', async (validityPeriod, message) => {
    await expect(read(site({ validityPeriod }))).rejects.toThrow(message);
  });
});

it('arms a placemark for its TimeSpan', async () => {
  const span = '<TimeSpan><begin>2023-06-01</begin><end>2024-01-01T12:00:00Z</end></TimeSpan>';
  const text = `<kml><Placemark>${span}<Point><coordinates>9.2,47.1</coordinates></Point></Placemark></kml>`;
  expect(await read(text, { radiusMeters: 5 })).toMatchObject([
    { startsAt: '2023-06-01T00:00:00.000Z', endsAt: '2024-01-01T12:00:00.000Z' },
  ]);
});

describe('GTFS shapes', () => {
  const header = 'shape_id,shape_pt_sequence,shape_pt_lat,shape_pt_lon';
  const rows = ['A,0,47.1,9.2', 'A,9,47.11,9.2', 'A,10,47.12,9.21', 'B,1,1,2', 'B,2,3,4'];

  it('make one corridor each, whatever the order of their rows', async () => {
    const property = fc.asyncProperty(
      fc.shuffledSubarray(rows, { minLength: rows.length }),
      async (shuffled) => {
        const fences = await read([header, ...shuffled].join('\n'), { radiusMeters: 50 });
        expect(fences.sort((a, b) => a.id.localeCompare(b.id))).toMatchObject([
          {
            id: 'A',
            radiusMeters: 50,
            geometry: {
              type: 'LineString',
              coordinates: [
                [9.2, 47.1],
                [9.2, 47.11],
                [9.21, 47.12],
              ],
            },
          },
          {
            id: 'B',
            geometry: {
              coordinates: [
                [2, 1],
                [4, 3],
              ],
            },
          },
        ]);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 20 });
  });

  it.each([
    ['A,9,47.5,9.2', /row 7: "A" has two points whose shape_pt_sequence is 9/],
    ['A,,47.5,9.2', /row 7: shape_pt_sequence must be a whole number/],
    ['A,11,north,9.2', /row 2: .*"north"/],
  ])('are refused for the row %s', async (row, message) => {
    await expect(read([header, ...rows, row].join('\n'), { radiusMeters: 50 })).rejects.toThrow(message);
  });

  it('need a radius', async () => {
    await expect(read([header, ...rows].join('\n'))).rejects.toThrow(/a line needs a radius/);
  });
});
