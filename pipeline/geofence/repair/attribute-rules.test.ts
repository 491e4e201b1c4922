import { expect, test } from 'vitest';
import { circle } from '../../../test/scenario.ts';
import { startScene } from '../../../test/visit-scene.ts';

const AWAY = 9000;
const onRoute = circle({ where: { route: '7' } });

test('a backlog is judged with an attribute that was stated long before it', async () => {
  const scene = await startScene();
  await scene.put('/v1/fences/f', onRoute);
  await scene.send([0, AWAY, { route: '7' }], ...Array.from({ length: 200 }, (_, step) => [1 + step, AWAY]));
  await scene.send([300, 0], [400, 0], [500, AWAY]);
  await scene.send([250, 0], [350, AWAY]);
  await scene.quiet();
  expect(await scene.visits()).toEqual(['250-350', '400-500']);
});

test('a backlog keeps a visit whose attribute came in a sign of life', async () => {
  const scene = await startScene();
  await scene.put('/v1/fences/f', onRoute);
  await scene.send([0, AWAY, { route: '1' }], [100, AWAY]);
  const heartbeat = (minute, route) =>
    scene.post('/v1/positions', {
      vehicleId: 'van',
      signOfLife: 'heartbeat',
      timestamp: scene.timeAt(minute),
      route,
    });
  await heartbeat(200, '7');
  await scene.send([300, 0], [400, 0], [450, AWAY], [460, 0]);
  await heartbeat(470, '1');
  await scene.send([500, 0]);
  await scene.send([350, AWAY], [465, 0]);
  await scene.quiet();
  expect(await scene.visits()).toEqual(['300-350', '400-450', '460-470']);
});

test('a backlog moves the end of a visit whose vehicle stopped matching', async () => {
  const scene = await startScene();
  await scene.put('/v1/fences/f', onRoute);
  await scene.send([0, 0, { route: '7' }], [100, 0, { route: '1' }]);
  await scene.send([50, 0, { route: '1' }]);
  await scene.quiet();
  expect(await scene.all('/v1/visits')).toMatchObject([{ end: scene.timeAt(50), reason: 'unmatched' }]);
  expect((await scene.all('/v1/alerts?superseded=true')).at(-1)).toMatchObject({
    superseded: true,
    attributes: { route: '1' },
  });
});

test('a speed limit that holds everywhere sees a backlog, and looks back, once each', async () => {
  const scene = await startScene();
  await scene.put('/v1/fences/f', { everywhere: true, speedLimitKmh: 80 });
  await scene.send([0, 0, { speed: 0 }], [100, AWAY, { speed: 0 }]);
  await scene.send([40, 3000, { speed: 120 }], [60, 5000, { speed: 0 }]);
  await scene.quiet();
  await scene.send([30, 2000, { speed: 0 }]);
  await scene.quiet();
  await scene.put('/v1/fences/g', { everywhere: true, speedLimitKmh: 100 });
  for (const _time of ['first', 'again']) {
    await scene.post('/v1/fences/g/look-back', { from: scene.timeAt(0) });
    await scene.quiet();
    for (const id of ['f', 'g']) expect(await scene.alerts(`fenceId=${id}`)).toEqual(['speeding@40 late']);
  }
  expect(await scene.visits()).toEqual([]);
});
