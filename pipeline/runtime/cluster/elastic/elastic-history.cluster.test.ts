import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { ALERTS } from '../../../../schemas/records/alert.ts';
import { RECORDS } from '../../../../schemas/records/all.ts';
import { POSITIONS } from '../../../../schemas/records/position.ts';
import { REJECTIONS } from '../../../../schemas/records/rejection.ts';
import { VISITS } from '../../../../schemas/records/visit.ts';
import { alert, alertBlocks, NOON_MS, position, positionBlocks } from '../../../../test/elastic/blocks.ts';
import { ask, indexNames, openHistory, removeIndices } from '../../../../test/elastic/open-history.ts';
import { hasCluster } from '../../../../test/servers/cluster-environment.ts';
import { areaContains } from '../../../geo/box.ts';
import { attributeFilter } from '../../../search/attribute-match.ts';
import { showPosition } from '../../../stream/blocks/position-view.ts';
import { COPY_KINDS } from './templates.ts';

const DAY_MS = 86_400_000;
const itemsOf = ({ matches }) => matches.map(({ item }) => item);
const fieldsOf = async (index) => (await ask('GET', `/${index}/_mapping`))[index].mappings.properties;

describe.skipIf(!hasCluster)('ElasticHistory', () => {
  it('sets up again and again, and is healthy and empty before any write', async () => {
    const { history } = openHistory();
    expect(await history.check()).toEqual({ name: 'elasticsearch' });
    expect(await history.setUp()).toHaveLength(RECORDS.length + COPY_KINDS.length);
    expect(await history.setUp()).toHaveLength(RECORDS.length + COPY_KINDS.length);
    await history.erase([POSITIONS, REJECTIONS], { vehicleId: 'bus' });
    await history.dropBefore(NOON_MS);
    await history.refresh();
    expect(await history.count(undefined)).toEqual({ positions: 0, late: 0, alerts: 0, rejected: 0 });
    expect(itemsOf(await history.search(VISITS, { limit: 1 }))).toEqual([]);
  });

  it('installs a template before the first document, and again if the server is emptied', async () => {
    const { history, prefix } = openHistory();
    for (let round = 0; round < 2; round++) {
      await history.write(POSITIONS, positionBlocks([position()]));
      expect((await fieldsOf(`${prefix}-positions-2026.06`)).coords.type).toBe('geo_point');
      expect((await fieldsOf(`${prefix}-vehicles`)).coords.type).toBe('geo_point');
      await removeIndices(prefix);
    }
  });

  it('writes nothing to an index that was made without the template', async () => {
    const { history, prefix } = openHistory();
    await ask('PUT', `/${prefix}-positions-2026.06`);
    await expect(history.write(POSITIONS, positionBlocks([position()]))).rejects.toThrow(/not made from/);
    expect(await fieldsOf(`${prefix}-positions-2026.06`)).toBeUndefined();
  });

  it('keeps apart prefixes that start alike', async () => {
    const short = openHistory();
    const long = openHistory({ prefix: `${short.prefix}-positions` });
    await short.history.setUp();
    await long.history.setUp();
    await short.history.write(POSITIONS, positionBlocks([position()]));
    await long.history.write(POSITIONS, positionBlocks([position({ latitude: 31 })]));
    await long.history.write(ALERTS, alertBlocks([alert()]));
    expect(await long.documents('positions')).toMatchObject([{ coords: [-97, 31] }]);
    expect(await short.documents('positions')).toMatchObject([{ coords: [-97, 30] }]);
    await short.history.erase([POSITIONS, REJECTIONS], { vehicleId: 'bus' });
    await short.history.dropBefore(NOON_MS + 100 * DAY_MS);
    expect(await long.history.count(undefined)).toMatchObject({ positions: 1, alerts: 1 });
  });

  it('gives back attributes of any shape, finds them, and never grows the mapping', async () => {
    const { history, prefix } = openHistory();
    const awkward = [
      '{"":1,"a.b":2,"a":{"b":3,".":[]},"n\\u0000l":"\\u0000","*":true,"__proto__":{"x":1}}',
      `{"deep":${'{"k":'.repeat(40)}1${'}'.repeat(40)},"ok":1e21}`,
      `{"long":"${'é'.repeat(20_000)}","lone":"\\ud800","\\ud800":1,"empty":"","none":null}`,
      '{\n"spaced" : 1.50, "constructor":{"prototype":1},"big":123456789012345678901234567890}',
      '{}',
    ];
    const key = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('a', 'b', 'größe'));
    const random = fc.sample(fc.dictionary(key, fc.jsonValue({ stringUnit: 'binary' })), {
      seed: 1,
      numRuns: 200,
    });
    const texts = [...awkward, ...random.map((data) => JSON.stringify(data))];
    const rows = texts.map((attributes, i) => position({ attributes, timeMs: NOON_MS + i }));
    await history.write(POSITIONS, positionBlocks(rows.slice(-1)));
    const before = await fieldsOf(`${prefix}-positions-2026.06`);
    expect(await history.write(POSITIONS, positionBlocks(rows))).toEqual([]);
    await history.refresh();
    expect(itemsOf(await history.search(POSITIONS, { limit: 1000 }))).toEqual(rows.map(showPosition));
    expect(await fieldsOf(`${prefix}-positions-2026.06`)).toEqual(before);

    for (const stored of rows.slice(0, 30).map(showPosition)) {
      const asText = (value) => (typeof value === 'string' ? value : JSON.stringify(value));
      const attributes = attributeFilter(
        Object.fromEntries(Object.entries(stored.attributes).map(([name, value]) => [name, asText(value)])),
      );
      expect(itemsOf(await history.search(POSITIONS, { attributes, limit: 1000 }))).toContainEqual(stored);
    }
    const narrowed = await history.search(POSITIONS, {
      attributes: attributeFilter({ spaced: '1.5' }),
      limit: 1000,
    });
    expect(narrowed.matches).toHaveLength(1);
  });

  it('misses nothing in an area, at its very edge, across 180° or at a pole', async () => {
    const { history } = openHistory();
    const latitudes = [-90, -89.9999999, -45.123456789, 0, 0.009, 89.9999999, 90];
    const longitudes = [-180, -179.9999999, -0.0000001, 12.3456789, 179.9999999, 180];
    const points = latitudes.flatMap((latitude) => longitudes.map((longitude) => ({ latitude, longitude })));
    await history.write(POSITIONS, positionBlocks(points.map((point) => position(point))));
    await history.refresh();
    const [latitude, longitude] = [fc.constantFrom(...latitudes), fc.constantFrom(...longitudes)];
    const radiusMeters = fc.constantFrom(0.001, 0.03, 995.2, 5_000_000, 20_000_000);
    const box = fc.record({ west: longitude, east: longitude, south: latitude, north: latitude });
    const areas = fc.oneof(
      fc.record({ latitude, longitude, radiusMeters }),
      box.filter(({ south, north }) => south <= north),
    );
    for (const area of fc.sample(areas, { seed: 2, numRuns: 120 })) {
      const isInside = (point) => areaContains(area, point.latitude, point.longitude);
      const found = itemsOf(await history.search(POSITIONS, { area, limit: 100 }));
      expect(found.filter(isInside), JSON.stringify(area)).toHaveLength(points.filter(isInside).length);
    }
  });

  it('reads and erases past 10,000 documents', async () => {
    const { history } = openHistory();
    const rows = Array.from({ length: 10_050 }, (_, i) => position({ latitude: i / 1000, late: true }));
    await history.write(POSITIONS, positionBlocks(rows));
    await history.refresh();
    const found = itemsOf(await history.search(POSITIONS, { limit: 20_000 }));
    expect(new Set(found.map((item) => item.latitude)).size).toBe(10_050);
    await history.erase([POSITIONS, REJECTIONS], { vehicleId: 'bus' });
    expect((await history.count(undefined)).positions).toBe(0);
  });

  it("keeps each vehicle's latest position, whatever its clock did, until it is erased", async () => {
    const { history, documents } = openHistory();
    const vehicleId = '🚌'.repeat(256);
    const latestAfter = async (fields) => {
      await history.write(POSITIONS, positionBlocks([position({ vehicleId, ...fields })]));
      return (await documents('vehicles')).map(({ coords }) => coords[1]);
    };
    expect(await latestAfter({ latitude: 1, timeMs: NOON_MS + 500_000, receivedAtMs: NOON_MS })).toEqual([1]);
    expect(await latestAfter({ latitude: 2, timeMs: NOON_MS + 1000 })).toEqual([2]);
    expect(await latestAfter({ latitude: 3, receivedAtMs: NOON_MS + 2000, late: true })).toEqual([2]);
    expect(await latestAfter({ latitude: 1, timeMs: NOON_MS + 500_000, receivedAtMs: NOON_MS })).toEqual([2]);
    await history.erase([POSITIONS, REJECTIONS], { vehicleId });
    expect(await documents('vehicles')).toEqual([]);
    expect(await latestAfter({ latitude: 4, timeMs: NOON_MS - 1000 })).toEqual([4]);
  });

  it('stores a resend once though the index period has changed', async () => {
    const { history, prefix } = openHistory();
    await history.write(POSITIONS, positionBlocks([position()]));
    const daily = openHistory({ prefix, indexPeriod: 'day' }).history;
    const times = [NOON_MS, NOON_MS + 30 * DAY_MS, 1000, 400 * DAY_MS];
    await daily.write(POSITIONS, positionBlocks(times.map((timeMs) => position({ timeMs }))));
    const names = ['positions-1999.12.31', 'positions-2026.06', 'positions-2026.07.15', 'vehicles'];
    expect(await indexNames(prefix)).toEqual(names);
  });

  it('drops old indices whole, but for visits that are open or ended lately', async () => {
    const { history, prefix, documents } = openHistory();
    const [mayMs, julyMs] = [NOON_MS - 30 * DAY_MS, NOON_MS + 30 * DAY_MS];
    await history.write(POSITIONS, positionBlocks([position(), position({ timeMs: julyMs })]));
    await history.write(
      ALERTS,
      alertBlocks([
        alert({ vehicleId: 'may', type: 'exit', visitStartMs: mayMs }),
        alert({ vehicleId: 'june', type: 'exit' }),
        alert({ vehicleId: 'long', type: 'exit', timeMs: julyMs }),
        alert({ vehicleId: 'open' }),
      ]),
    );
    await history.dropBefore(julyMs - DAY_MS);
    expect(await indexNames(prefix)).toEqual([
      'alerts-2026.07',
      'positions-2026.07',
      'vehicles',
      'visits-2026.06',
    ]);
    expect((await documents('visits')).map((visit) => visit.vehicle_id).sort()).toEqual(['long', 'open']);
  });

  it('fails, rather than answer in part, while one index is closed', async () => {
    const { history, prefix } = openHistory();
    const blocks = positionBlocks([position(), position({ timeMs: NOON_MS + 30 * DAY_MS })]);
    await history.write(POSITIONS, blocks);
    await ask('POST', `/${prefix}-positions-2026.06/_close`);
    await expect(history.search(POSITIONS, { limit: 10 })).rejects.toMatchObject({ kind: 'unavailable' });
    await expect(history.write(POSITIONS, blocks)).rejects.toThrow(/closed/);
  });

  it.each([
    [[]],
    [[1, 'bus']],
    [['1', 'bus', 0, 0]],
    [[1e300, 'bus', 0, 0]],
    [[1, null, 0, 0]],
    [[1, 'bus', 2 ** 40, 0.5]],
  ])('refuses the key %j', async (after) => {
    const { history } = openHistory();
    await expect(history.search(POSITIONS, { after, limit: 1 })).rejects.toMatchObject({
      kind: 'invalid',
      field: 'cursor',
    });
  });

  it('takes any well-formed key and any time', async () => {
    const { history } = openHistory();
    await history.write(POSITIONS, positionBlocks([position()]));
    await history.refresh();
    const far = Number.MAX_SAFE_INTEGER;
    const query = { after: [-far, '', far, -far], fromMs: -Infinity, toMs: Infinity, limit: 5 };
    expect((await history.search(POSITIONS, query)).matches).toHaveLength(1);
  });
});
