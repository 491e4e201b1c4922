import { expect, test } from 'vitest';
import { circle } from '../../../test/scenario.ts';
import { seededRandom } from '../../../test/seeded-random.ts';
import { startScene } from '../../../test/visit-scene.ts';

const AWAY = 9000;
const drawn = (radiusMeters, fields?) => circle({ radiusMeters, ...fields });

test.each([
  ['goes on through the edit', 0, {}, ['0-60', '420-']],
  ['the edit ended', 800, {}, ['0-60', '420-720']],
  ['the edit ended while it was moving', 800, { speed: 50 }, ['0-60', '420-480']],
])('a backlog from before a reshape splits a visit that %s', async (_name, meters, fields, expected) => {
  const scene = await startScene();
  await scene.put('/v1/fences/f', drawn(1000));
  await scene.send([0, 0], [480, meters, fields]);
  await scene.advance(1);
  await scene.put('/v1/fences/f', drawn(300));
  await scene.send([60, AWAY], [420, 700]);
  await scene.quiet();
  expect(await scene.visits()).toEqual(expected);
});

test('positions that were uploaded after a reshape are repaired by the new shape, whatever their dates', async () => {
  const scene = await startScene();
  await scene.put('/v1/fences/f', drawn(1000));
  await scene.advance(6000);
  await scene.put('/v1/fences/f', drawn(300));
  await scene.send([730, 0], [790, 0]);
  await scene.send([750, 700]);
  await scene.quiet();
  expect(await scene.visits()).toEqual(['730-750', '790-']);
});

test('a deleted fence leaves no former drawing', async () => {
  const scene = await startScene();
  const rows = () => scene.context.runtime.store.scan('former-drawings', { prefix: '', limit: 9 });
  await scene.put('/v1/fences/f', drawn(1000, { notify: scene.notify }));
  await scene.advance(1);
  await scene.put('/v1/fences/f', drawn(300));
  expect((await rows()).map(({ value }) => value.includes('webhook'))).toEqual([false]);
  await scene.delete('/v1/fences/f');
  expect(await rows()).toEqual([]);
});

test.each([1, 2])(
  'backlogs from between edits give the visits of the track in order (seed %i)',
  async (seed) => {
    const scene = await startScene();
    const random = seededRandom(seed);
    const backlogs = [[], []];
    const drawings = [drawn(1000), drawn(400), drawn(1500), drawn(700, { rule: 'keep-in' }), drawn(1200)];
    for (const [era, drawing] of drawings.entries()) {
      await scene.put('/v1/fences/f', drawing);
      await scene.advance(3600);
      const fixes = [];
      for (let number = 0; number < 40; number++) {
        for (let step = 1; step <= 8; step++) {
          const minute = 720 + 60 * era + 7 * step;
          const [meters, speed] = [
            [0, 550, 850, 1350, 2000][Math.floor(5 * random())],
            random() < 0.3 ? 50 : 0,
          ];
          fixes.push([minute, meters, { vehicleId: `twin-${number}`, speed }]);
          const upload = step < 8 && random() < 0.5 ? backlogs[Math.floor(2 * random())] : fixes;
          upload.push([minute, meters, { vehicleId: `van-${number}`, speed }]);
        }
      }
      await scene.send(...fixes);
      await scene.advance(1);
    }
    for (const backlog of backlogs) {
      await scene.send(...backlog);
      await scene.quiet();
    }
    const visits = await scene.all('/v1/visits');
    const of = (name) =>
      visits
        .filter(({ vehicleId }) => vehicleId.startsWith(name))
        .map(({ vehicleId, type, start, end, reason, durationSeconds }) =>
          [vehicleId.split('-')[1], start, end, type, reason, durationSeconds].join(' '),
        )
        .sort();
    expect(of('twin').length).toBeGreaterThan(300);
    expect(of('van')).toEqual(of('twin'));
  },
);
