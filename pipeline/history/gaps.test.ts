import { expect, test } from 'vitest';
import { circle } from '../../test/scenario.ts';
import { startScene } from '../../test/visit-scene.ts';

const [MOVING, RESTING] = [{ speed: 65 }, { speed: 0 }];

test("a visit's gaps are unknown time, while it is open and once it is over", async () => {
  const scene = await startScene();
  const minutesUpTo = async (minute) => {
    await scene.advance();
    const [row] = (await scene.report(`from=${scene.timeAt(0)}&to=${scene.timeAt(minute)}`)).items;
    return [row.durationSeconds / 60, (row.unknownSeconds ?? 0) / 60];
  };
  await scene.put('/v1/fences/f', circle());
  await scene.send([0, 0, MOVING], [60, 500, RESTING], [100, 500, MOVING]);
  expect(await minutesUpTo(30)).toEqual([0, 30]);
  expect(await minutesUpTo(200)).toEqual([40, 160]);
  await scene.send([300, 550, MOVING]);
  expect(await minutesUpTo(200)).toEqual([140, 60]);
  await scene.send([400, 9000]);
  expect(await minutesUpTo(700)).toEqual([240, 160]);
  const gaps = [
    [0, 60],
    [300, 400],
  ].map((gap) => gap.map(scene.timeAt).join('/'));
  expect(await scene.all('/v1/visits')).toMatchObject([
    { durationSeconds: 14_400, unknownSeconds: 9600, gaps },
  ]);
});

test('a report that is not grouped by fence counts overlapping visits once', async () => {
  const scene = await startScene();
  await scene.post('/v1/fences', [circle(), circle({ id: 'inner', radiusMeters: 200 })]);
  await scene.send([0, 500], [10, 0], [30, 500], [60, 9000], [100, 0], [110, 9000]);
  await scene.send([0, 0, { vehicleId: 'car' }], [5, 9000, { vehicleId: 'car' }]);
  await scene.advance();
  const minutesBy = async (groupBy) =>
    (await scene.report(`groupBy=${groupBy}`)).items.map(({ visits, durationSeconds }) => [
      visits,
      durationSeconds / 60,
    ]);
  expect(await minutesBy('vehicle')).toEqual([
    [1, 5],
    [2, 70],
  ]);
  expect(await minutesBy('fence')).toEqual([
    [3, 75],
    [3, 35],
  ]);
});
