import { describe, expect, it } from 'vitest';
import { POSITIONS } from '../../../../schemas/records/position.ts';
import { NOON_MS, position, positionBlocks } from '../../../../test/elastic/blocks.ts';
import { openHistory } from '../../../../test/elastic/open-history.ts';
import { hasCluster } from '../../../../test/servers/cluster-environment.ts';

const blocks = positionBlocks([position()]);

describe.skipIf(!hasCluster)('an erasure', () => {
  it('is not undone by a worker that froze just after it had confirmed its claim', async () => {
    const { history, prefix, documents } = openHistory();
    let isReplaced = false;
    const confirm = async () => {
      if (isReplaced) throw new Error('replaced');
      isReplaced = true;
      await history.write(POSITIONS, blocks);
      await history.erase([POSITIONS], { vehicleId: 'bus' });
      // This makes new leases.
      await history.write(POSITIONS, positionBlocks([position({ vehicleId: 'van' })]));
    };
    await expect(openHistory({ prefix }).history.write(POSITIONS, blocks, confirm)).rejects.toThrow(
      'replaced',
    );
    for (const kind of ['positions', 'vehicles'])
      expect(await documents(kind)).toMatchObject([{ vehicle_id: 'van' }]);
  });

  it('takes nothing when its own worker has been replaced', async () => {
    const { history, documents } = openHistory();
    await history.write(POSITIONS, blocks);
    const erasing = history.erase([POSITIONS], { vehicleId: 'bus' }, () =>
      Promise.reject(new Error('replaced')),
    );
    await expect(erasing).rejects.toThrow('replaced');
    expect(await documents('positions')).toHaveLength(1);
  });

  it('fails no write of the workers beside it', async () => {
    const { prefix, documents } = openHistory();
    const work = async (vehicleId) => {
      const { history } = openHistory({ prefix });
      for (let step = 0; step < 8; step++) {
        const rows = [vehicleId, `${vehicleId}-gone`].map((id) =>
          position({ vehicleId: id, timeMs: NOON_MS + step }),
        );
        await history.write(POSITIONS, positionBlocks(rows));
        await history.erase([POSITIONS], { vehicleId: `${vehicleId}-gone` });
      }
    };
    await Promise.all(['bus', 'van', 'car'].map(work));
    expect(await documents('positions')).toHaveLength(24);
  });
});
