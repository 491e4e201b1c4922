import { expect, onTestFinished, test } from 'vitest';
import { type Deploy, eventually, startServer } from '../harness.ts';
import { CENTER, circle, place } from '../scenario.ts';

export function alertMetricsContract(deploy: Deploy) {
  test('the metrics count alerts by type, and time the batches that raised them', async () => {
    const server = await startServer(deploy());
    onTestFinished(() => server.remove());
    const read = async (series) =>
      Number(
        (await server.get('/metrics'))
          .split('\n')
          .find((line) => line.startsWith(`fenceline_${series} `))
          .split(' ')[1],
      );
    await server.post('/v1/fences', circle());
    const startedAtMs = Date.now();
    // The delay is ours alone: these were measured long before they are sent.
    for (const [step, point] of [place(3000), CENTER, CENTER, place(3000), CENTER].entries()) {
      const timestamp = startedAtMs - 3_600_000 + step * 600_000;
      await server.post('/v1/positions', { vehicleId: 'van', ...point, timestamp });
      await server.settle();
    }
    await eventually(async () => (await read('alerts_total{type="enter"}')) === 2);
    expect(await read('alerts_total{type="exit"}')).toBe(1);
    expect(await read('alerts_total{type="breach"}')).toBe(0);
    expect(await read('alert_delay_seconds_count')).toBe(3);
    expect(await read('alert_delay_seconds_sum')).toBeLessThan((Date.now() - startedAtMs) / 1000);
  });
}
