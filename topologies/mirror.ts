import { readEntry } from '../pipeline/fences/catalogue-records.ts';
import type { Batch } from '../pipeline/ports/log.ts';
import type { Context } from '../pipeline/stream/context.ts';
import { STAGES } from '../pipeline/stream/stages.ts';
import type { StatelessTopology } from '../pipeline/stream/topology.ts';
import { fitsSchema } from '../pipeline/text/check-schema.ts';
import { OrderChange } from '../schemas/order.ts';

const decoder = new TextDecoder();

/** Copies fences to where Kibana can draw them. */
export const mirrorFences: StatelessTopology = {
  ...STAGES.mirrorFences,

  async handle({ records }: Batch, { runtime }: Context): Promise<void> {
    const changes = records.flatMap(({ key, value }) => {
      const entry = key === null ? undefined : readEntry(key, value);
      if (entry?.kind !== 'fence') return [];
      return {
        owner: entry.owner,
        id: entry.id,
        fence: entry.value && { ...entry.value, notify: undefined },
      };
    });
    await runtime.history.mirror?.writeFences(changes);
  },
};

/** Copies the latest state of each order, for the dispatch dashboard. */
export const mirrorOrders: StatelessTopology = {
  ...STAGES.mirrorOrders,

  async handle({ records }: Batch, { runtime, logger }: Context): Promise<void> {
    const changes = records.flatMap(({ offset, value }) => {
      const change = readChange(value);
      // The topic is public, so something else may have written to it.
      if (!change)
        logger.warn({ offset }, "Skipped a record of the assignments topic that is no order's change");
      return change ?? [];
    });
    await runtime.history.mirror?.writeOrders(changes);
  },
};

function readChange(value: Uint8Array | null): OrderChange | undefined {
  try {
    const change = JSON.parse(decoder.decode(value ?? undefined));
    return fitsSchema(OrderChange, change) ? change : undefined;
  } catch {
    return undefined;
  }
}
