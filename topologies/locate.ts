import type { Batch } from '../pipeline/ports/log.ts';
import { kindOf } from '../pipeline/stream/blocks/packing.ts';
import { type PositionBlock, unpackPositions } from '../pipeline/stream/blocks/position-block.ts';
import type { Context } from '../pipeline/stream/context.ts';
import { unpackErasure } from '../pipeline/stream/signals.ts';
import { STAGES } from '../pipeline/stream/stages.ts';
import type { StatelessTopology } from '../pipeline/stream/topology.ts';

/** Keeps each vehicle's last position, for live search, dispatch and the map. */
export const locate: StatelessTopology = {
  ...STAGES.locate,
  feedsView: true,
  canWait: true,

  async handle({ records }: Batch, { runtime: { cells } }: Context): Promise<void> {
    let blocks: PositionBlock[] = [];
    for (const { value } of records) {
      if (value && kindOf(value) === 'positions') blocks.push(unpackPositions(value));
      if (value && kindOf(value) === 'erasure') {
        await cells.place(blocks);
        blocks = [];
        await cells.remove(unpackErasure(value).vehicleId);
      }
    }
    await cells.place(blocks);
  },
};
