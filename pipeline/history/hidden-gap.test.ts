import { expect, test } from 'vitest';
import { circle } from '../../test/scenario.ts';
import { startScene } from '../../test/visit-scene.ts';
import { broadcast, packExpiry } from '../stream/signals.ts';

test('the gap after a last position is still unknown time once retention hides that position', async () => {
  const scene = await startScene();
  await scene.put('/v1/fences/f', circle());
  await scene.send([0, 0, { speed: 0 }], [10, 500, { speed: 65 }]);
  await broadcast(scene.context.runtime.log, packExpiry({ beforeMs: Date.parse(scene.timeAt(100)) }));
  await scene.advance();
  expect(await scene.all('/v1/vehicles')).toEqual([]);
  const { items } = await scene.report(`to=${scene.timeAt(70)}`);
  expect(items).toMatchObject([{ durationSeconds: 600, unknownSeconds: 3600 }]);
});
