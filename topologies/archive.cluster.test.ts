import { describe, expect, it, vi } from 'vitest';
import { fenceEntry, writeEntry } from '../pipeline/fences/catalogue-records.ts';
import { decodeAll } from '../pipeline/stream/topology.ts';
import { POSITIONS } from '../schemas/records/position.ts';
import { REJECTIONS } from '../schemas/records/rejection.ts';
import { openHistory } from '../test/elastic/open-history.ts';
import { hasCluster } from '../test/servers/cluster-environment.ts';
import { mirrorFences, mirrorOrders } from './archive.ts';

function openMirror(topology) {
  const { history, documents } = openHistory();
  const context = { runtime: { history }, logger: { warn: vi.fn() } };
  const handle = (...sent) => {
    const records = sent.map(({ key, value }, offset) => ({
      offset,
      key,
      value: value && Buffer.from(value),
    }));
    return topology.handle({ partition: 0, records: decodeAll(topology, records, context) }, context);
  };
  return { history, documents, handle, logger: context.logger };
}

describe.skipIf(!hasCluster)('mirror', () => {
  it("keeps each owner's fences, without their destinations", async () => {
    const { documents, handle } = openMirror(mirrorFences);
    const depot = {
      id: 'depot',
      name: 'Depot',
      rule: 'watch',
      marginMeters: 20,
      geometry: { type: 'Point', coordinates: [-97, 30] },
      radiusMeters: 300,
      notify: [{ webhook: 'https://example.com/hook', secret: 'hush' }, { sms: '+15125550100' }],
    };
    const put = (fields) => writeEntry(fenceEntry({ ...depot, ...fields }));
    const remove = (owner) => writeEntry({ kind: 'fence', owner, id: 'depot' });
    await handle(remove('nobody'));
    await handle(
      put({}),
      put({ owner: 'acme' }),
      writeEntry({ kind: 'key', id: 'k', value: { hash: 'hush' } }),
    );
    expect(await documents('fences')).toHaveLength(2);
    await handle(remove(''), remove('acme'), put({ owner: 'acme', name: 'Yard' }));
    const stored = await documents('fences');
    expect(stored).toMatchObject([
      {
        owner: 'acme',
        fence_name: 'Yard',
        center: [-97, 30],
        radius: 300,
        outline: { type: 'MultiPolygon' },
      },
    ]);
    expect(JSON.stringify(stored)).not.toMatch(/hush|example|\+1512/);
  });

  it('follows an order to its end, past records that are no change, and forgets an erased courier', async () => {
    const { history, documents, handle, logger } = openMirror(mirrorOrders);
    const at = (seconds) => new Date(Date.UTC(2026, 5, 15, 12, 0, seconds)).toISOString();
    const order = { orderId: 'o-1', latitude: 30, longitude: -97, createdAt: at(0) };
    const change = (version, status, fields) => ({
      value: JSON.stringify({ ...order, version, status, timestamp: at(10 * version), ...fields }),
    });
    const courier = { vehicleId: 'bike', distanceMeters: 420 };
    await handle(change(1, 'offered', courier), { value: '{' }, { value: null }, { value: '{"orderId":7}' });
    expect(logger.warn).toHaveBeenCalledTimes(3);
    await handle(change(2, 'searching'));
    expect(await documents('orders')).toMatchObject([
      { status: 'searching', vehicle_id: null, distance: null },
    ]);
    await handle(change(3, 'assigned', courier));
    await handle(change(4, 'completed', courier));
    expect(await documents('orders')).toMatchObject([
      { order_id: 'o-1', status: 'completed', vehicle_id: 'bike', coords: [-97, 30], wait_seconds: 30 },
    ]);
    await history.erase([POSITIONS, REJECTIONS], { vehicleId: 'bike' });
    expect(await documents('orders')).toMatchObject([{ status: 'completed', vehicle_id: null }]);

    await handle(change(1, 'searching', { owner: 'acme' }));
    await history.dropBefore(Date.UTC(2026, 6));
    expect(await documents('orders')).toMatchObject([{ owner: 'acme', status: 'searching' }]);
  });
});
