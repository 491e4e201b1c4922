import { Random } from '../pipeline/simulator/random.ts';
import { Fenceline, type Variables } from './fenceline.ts';
import { type BenchSetup, report, timeMs, whole } from './setup.ts';
import { NEW_YORK } from './tracks.ts';
import { startsIn } from './workloads.ts';

const ORDERS = 1000;

/** From posting the orders to the answer, which comes once they are matched and stored. */
export async function benchDispatch(_setup: BenchSetup, cluster?: Variables): Promise<void> {
  const random = new Random(8);
  const couriers = startsIn(NEW_YORK, 10_000, random).map((point, number) => ({
    vehicleId: `v${number}`,
    ...point,
    attributes: { available: true },
  }));
  const orders = startsIn(NEW_YORK, ORDERS, random).map((point, number) => ({
    orderId: `o${number}`,
    ...point,
  }));
  await Fenceline.use(async (server) => {
    await server.client.request('POST', '/v1/positions', couriers);
    await server.settle();
    const elapsedMs = await timeMs(async () => {
      const { items } = await server.client.request<{ items: { status: string }[] }>(
        'POST',
        '/v1/orders',
        orders,
      );
      if (items.filter(({ status }) => status === 'assigned').length < ORDERS)
        throw new Error('Some orders were not assigned');
    });
    report('1,000 orders among 10,000 couriers', `${whole(elapsedMs)} ms`);
  }, cluster);
}
