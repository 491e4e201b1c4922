import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { areaContains, isCircle } from '../../pipeline/geo/box.ts';
import { cellOf } from '../../pipeline/geo/cells.ts';
import { type Deploy, startServer, type TestServer } from '../harness.ts';
import { area, distinct, place, time, VEHICLES } from '../history/samples.ts';

const SEED = 5;
const FORMULA = '=HYPERLINK("x")';
const point = (latitude: number, longitude: number) => ({
  type: 'Point',
  coordinates: [longitude, latitude],
});
const FENCES = [
  { id: 'city', geometry: point(30.27, -97.74), radiusMeters: 6000 },
  { id: 'dateline', geometry: point(-16.8, 180), radiusMeters: 6000, rule: 'keep-out' },
  { id: 'site', name: FORMULA, geometry: point(10, 10), radiusMeters: 500 },
];

const iso = (timeMs: number) => new Date(timeMs).toISOString();
const maybe = <Value>(arbitrary: fc.Arbitrary<Value>) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const sentPosition = fc
  .tuple(fc.constantFrom(...VEHICLES), time, place, fc.nat(9))
  .map(([vehicleId, timeMs, where, load]) => ({
    vehicleId,
    timestamp: iso(timeMs),
    ...where,
    attributes: { load },
  }));

/** Each way to give an area, with a test that owes nothing to the search. */
const anyBounds = fc.oneof(
  fc.constant({ parameters: {}, holds: () => true }),
  area.map((given) => ({
    parameters: isCircle(given)
      ? { near: `${given.latitude},${given.longitude}`, radiusMeters: given.radiusMeters }
      : { bbox: [given.west, given.south, given.east, given.north].join() },
    holds: ({ latitude, longitude }) => areaContains(given, latitude, longitude),
  })),
  place
    .map((center) => cellOf(center.latitude, center.longitude, 4))
    .map((geohash) => ({
      parameters: { geohash },
      holds: ({ latitude, longitude }) => cellOf(latitude, longitude, 4) === geohash,
    })),
  fc.constant({
    parameters: { inFence: 'city' },
    holds: (item) =>
      areaContains({ latitude: 30.27, longitude: -97.74, radiusMeters: 6000 }, item.latitude, item.longitude),
  }),
);
const anySearch = fc.record({
  bounds: anyBounds,
  window: fc.tuple(time, time).map((times) => times.sort().map(iso)),
  vehicleId: maybe(fc.constantFrom(...VEHICLES)),
  order: fc.constantFrom('asc', 'desc'),
});

/** The history's routes, through a real server. */
export function historySearchContract(deploy: Deploy): void {
  const identity = (item) => [item.vehicleId, item.timestamp, item.latitude, item.longitude].join();
  // More than two places at one time would be taken for a stuck clock, and dated anew.
  const sent = distinct(
    distinct(fc.sample(sentPosition, { seed: SEED, numRuns: 20_000 }), identity),
    ({ vehicleId, timestamp, attributes }) => [vehicleId, timestamp, attributes.load % 2].join(),
  );
  // Six hours on site across the night that Chicago's clocks go forward, and then a visit that stays open.
  const crane = [
    ['03-08T04:00', 10],
    ['03-08T10:00', 11],
    ['03-10T00:00', 10],
  ].map(([at, latitude]) => ({
    vehicleId: 'crane',
    timestamp: `2026-${at}:00.000Z`,
    latitude,
    longitude: 10,
  }));
  let server: TestServer;
  let positions;

  beforeAll(async () => {
    server = await startServer(deploy());
    await server.put('/v1/vehicles/crane', { owner: 'acme' });
    await server.post('/v1/fences', FENCES);
    await server.post('/v1/positions', [
      ...sent,
      ...crane,
      { vehicleId: 'crane', latitude: 91, longitude: 0 },
    ]);
    await server.settle();
    positions = await server.all('/v1/positions');
  });
  afterAll(() => server?.remove());

  /** Holds a list's filters equal to filtering the whole of it. */
  const expectBruteForce = async (path: string, all, extras: fc.Arbitrary<object>, passes) => {
    const property = fc.asyncProperty(
      anySearch,
      extras,
      async ({ bounds, window, vehicleId, order }, extra) => {
        const [from, to] = window;
        const given = Object.entries({ ...bounds.parameters, from, to, vehicleId, order, ...extra });
        const query = new URLSearchParams(given.filter(([, value]) => value !== undefined) as string[][]);
        const expected = all.filter(
          (item) =>
            bounds.holds(item) &&
            (vehicleId ?? item.vehicleId) === item.vehicleId &&
            passes(item, from, to, extra),
        );
        expect(await server.all(`${path}?${query}`, 300)).toEqual(
          order === 'desc' ? expected.reverse() : expected,
        );
      },
    );
    await fc.assert(property, { seed: SEED, numRuns: 40 });
  };

  it('pages past 10,000 positions, each as it was sent, in order of time', () => {
    expect(positions.length).toBeGreaterThan(10_000);
    expect(positions.map(identity).sort()).toEqual([...sent, ...crane].map(identity).sort());
    const times = positions.map(({ timestamp }) => timestamp);
    expect(times).toEqual(times.toSorted());
  });

  it('filters positions', () =>
    expectBruteForce(
      '/v1/positions',
      positions,
      fc.record({ 'attr.load': maybe(fc.nat(9)) }),
      (item, from, to, extra) =>
        item.timestamp >= from &&
        item.timestamp < to &&
        (extra['attr.load'] ?? item.attributes?.load) === item.attributes?.load,
    ));

  it('filters alerts', async () => {
    const alerts = await server.all('/v1/alerts');
    expect(alerts).toHaveLength((await server.settle()).alerts);
    expect(alerts.length).toBeGreaterThan(500);
    const extras = fc.record({
      fenceId: maybe(fc.constantFrom('city', 'dateline')),
      type: maybe(fc.constantFrom('enter', 'exit,breach')),
    });
    await expectBruteForce(
      '/v1/alerts',
      alerts,
      extras,
      (item, from, to, { fenceId = item.fenceId, type = item.type }) =>
        item.timestamp >= from && item.timestamp < to && item.fenceId === fenceId && type.includes(item.type),
    );
  });

  it('filters visits, of which there is one for each enter and breach', async () => {
    const visits = await server.all('/v1/visits');
    const openers = await server.all('/v1/alerts?type=enter,breach');
    expect(visits.map(({ id }) => id).sort()).toEqual(openers.map(({ visitId }) => visitId).sort());
    const extras = fc.record({
      type: maybe(fc.constantFrom('visit', 'breach')),
      open: maybe(fc.constant(false)),
    });
    await expectBruteForce(
      '/v1/visits',
      visits,
      extras,
      ({ start, end, ...item }, from, to, { type = item.type, open }) =>
        start < to &&
        (end === null || end > from || start >= from) &&
        item.type === type &&
        (open === undefined || end !== null),
    );
  });

  it('fills a page from a shortlist that mostly fails, and ends exactly at the end', async () => {
    const path = '/v1/positions?vehicleId=crane';
    expect(await server.get(`${path}&limit=3`)).toMatchObject({ items: crane, next: null });
    expect((await server.get(`${path}&limit=2`)).next).toEqual(expect.any(String));

    await server.put('/v1/fences/sliver', {
      vehicles: ['nobody'],
      radiusMeters: 300,
      geometry: {
        type: 'LineString',
        coordinates: [
          [-0.14, 51.34],
          [0.14, 51.62],
        ],
      },
    });
    const inside = await server.all('/v1/positions?inFence=sliver');
    const page = await server.get('/v1/positions?inFence=sliver&limit=5&explain=true');
    expect(page.items).toHaveLength(5);
    expect(page.items).toEqual(inside.slice(0, 5));
    expect(page.plan.rounds).toBeGreaterThan(1);
  });

  it('reports time on site by local day, as JSON and as CSV', async () => {
    const path =
      '/v1/reports/time-on-site?fenceId=site&timeZone=America/Chicago&to=2026-03-10&groupBy=fence,day';
    const rows = [
      ['2026-03-07', 2],
      ['2026-03-08', 4],
      ['2026-03-09', 5],
    ].map(([day, hours]) => ({
      fenceId: 'site',
      fenceName: FORMULA,
      day,
      visits: 1,
      durationSeconds: Number(hours) * 3600,
    }));
    expect(await server.get(path)).toEqual({ items: rows, next: null, since: expect.any(String) });
    expect(await server.all(path, 2)).toEqual(rows);
    const csv = await server.request('GET', `${path}&format=csv`);
    expect(csv.headers.get('content-type')).toBe('text/csv; charset=utf-8');
    expect(parse(csv.body, { columns: true, cast: true })).toEqual(
      rows.map((row) => ({ ...row, fenceName: `'${FORMULA}`, fenceOwner: '', unknownSeconds: 0 })),
    );
  });

  it("shows a key its owner's history alone", async () => {
    const [acme, zeta] = await Promise.all(
      ['acme', 'zeta'].map((owner) => server.withKey({ role: 'viewer', owner })),
    );
    const counts = {
      positions: 3,
      alerts: 3,
      visits: 2,
      'visits?open=true': 1,
      rejected: 1,
      'reports/time-on-site': 1,
    };
    for (const [list, count] of Object.entries(counts)) {
      const [own, others] = list === 'rejected' ? [server, zeta] : [acme, zeta];
      expect((await own.all(`/v1/${list}`)).map(({ vehicleId }) => vehicleId)).toEqual(
        Array(count).fill('crane'),
      );
      expect(await others.all(`/v1/${list}`)).toEqual([]);
    }
  });

  it.each([
    ['positions?from=yesterday', 'from'],
    ['positions?from=2026-02-02&to=2026-02-01', 'from'],
    ['positions?near=30,-97', 'radiusMeters'],
    ['positions?near=91,0&radiusMeters=5', 'near'],
    ['positions?bbox=1,2,3', 'bbox'],
    ['positions?limit=1001', 'limit'],
    ['positions?order=up', 'order'],
    ['positions?explain=maybe', 'explain'],
    ['positions?vehicle=crane', 'vehicle'],
    ['positions?cursor=nonsense', 'cursor'],
    ['alerts?cursor=WzFd', 'cursor'],
    ['alerts?type=enter,leave', 'type'],
    ['visits?open=1', 'open'],
    ['visits?type=enter', 'type'],
    ['rejected?to=never', 'to'],
    ['reports/time-on-site?timeZone=Mars', 'timeZone'],
    ['reports/time-on-site?groupBy=week', 'groupBy'],
    ['reports/time-on-site?format=xlsx', 'format'],
    ['reports/time-on-site?format=csv&limit=5', 'limit'],
  ])('refuses %s, naming %s', async (path, field) => {
    const { status, body } = await server.request('GET', `/v1/${path}`);
    expect(status).toBe(400);
    expect(body.detail).toContain(field);
  });
}
