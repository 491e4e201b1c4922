import { expect } from 'vitest';
import { eventually } from '../harness.ts';

const METERS_PER_DEGREE = 110_574;
let shopCount = 0;

/** An owner of its own on a stretch of the equator of its own, where places are metres northward. */
export async function openShop(server) {
  const owner = `shop-${++shopCount}`;
  const client = await server.withKey({ role: 'owner', owner });
  const longitude = shopCount;
  const at = (meters) => ({ latitude: meters / METERS_PER_DEGREE, longitude });
  const idOf = (name) => `${owner}:${name}`;
  const report = (name, meters, fields = {}) => ({
    vehicleId: idOf(name),
    ...at(meters),
    attributes: { available: true },
    ...fields,
  });
  const pathOf = (orderId) => `/v1/orders/${encodeURIComponent(orderId)}`;
  return {
    owner,
    client,
    at,
    idOf,
    /** Takes `{name: meters}` or `{name: [meters, fields]}`. */
    async hire(couriers) {
      const hired = Object.entries(couriers).map(([name, place]) => report(name, ...[place].flat()));
      await server.post(
        '/v1/vehicles',
        hired.map(({ vehicleId, tags }) => ({ vehicleId, tags, owner })),
      );
      await server.post(
        '/v1/positions',
        hired.map(({ tags, ...position }) => position),
      );
    },
    order: (orderId, meters, fields = {}) => client.post('/v1/orders', { orderId, ...at(meters), ...fields }),
    answer: async (orderId, action, name?) =>
      (await client.request('POST', `${pathOf(orderId)}/${action}`, name && { vehicleId: idOf(name) }))
        .status,
    until: (orderId, status, name?) =>
      eventually(async () => {
        const order = await client.get(pathOf(orderId));
        expect([order.status, order.vehicleId]).toEqual([status, name && idOf(name)]);
        return order;
      }),
  };
}

const NEXT_STATUSES = {
  none: ['searching'],
  searching: ['offered', 'assigned', 'cancelled', 'expired'],
  offered: ['assigned', 'searching', 'cancelled', 'expired'],
  assigned: ['completed', 'cancelled'],
};

/** Replays published changes, checks that nobody is ever held twice, and gives each order's last. */
export function auditChanges(changes) {
  const histories = new Map();
  const holds = new Map();
  for (const change of changes) {
    const history = histories.get(change.orderId) ?? [];
    histories.set(change.orderId, history);
    if (change.version <= history.length) {
      expect(change).toEqual(history[change.version - 1]);
      continue;
    }
    const before = history.at(-1);
    expect(history.push(change)).toBe(change.version);
    expect(NEXT_STATUSES[before?.status ?? 'none']).toContain(change.status);
    if (before?.vehicleId && change.vehicleId) expect(change.vehicleId).toBe(before.vehicleId);
    holds.delete(before?.vehicleId);
    if (change.status !== 'offered' && change.status !== 'assigned') continue;
    expect(holds.get(change.vehicleId)).toBeUndefined();
    holds.set(change.vehicleId, change.orderId);
  }
  return new Map([...histories].map(([orderId, history]) => [orderId, history.at(-1)]));
}
