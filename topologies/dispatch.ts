import { every } from '../pipeline/concurrency/every.ts';
import { commandRecord } from '../pipeline/dispatch/commands.ts';
import { Dispatcher } from '../pipeline/dispatch/dispatcher.ts';
import { dropFinishedOrders, isAnyWaiting } from '../pipeline/dispatch/order-rows.ts';
import type { Stop } from '../pipeline/ports/log.ts';
import type { Context } from '../pipeline/stream/context.ts';
import { STAGES } from '../pipeline/stream/stages.ts';
import type { Machine, StatefulTopology } from '../pipeline/stream/topology.ts';
import { DAY_MS } from '../pipeline/text/day.ts';

const TICK_INTERVAL_MS = 500;
const RETENTION_INTERVAL_MS = 3_600_000;

/** Matches orders to couriers. Its topic has one partition, so one worker alone decides who holds whom. */
export const dispatch: StatefulTopology = {
  ...STAGES.dispatch,
  open: (context: Context): Machine => new Dispatcher(context),

  async alongside({ runtime: { log, store }, settings: { retentionDays }, logger }: Context): Promise<Stop> {
    // The store says whether to tick: after a restart there is no machine to ask until a record arrives.
    const tick = async (): Promise<void> => {
      if (await isAnyWaiting(store)) await log.append([commandRecord({ type: 'tick' }, 0)]);
    };
    const stops = [every(TICK_INTERVAL_MS, tick, logger)];
    if (retentionDays !== undefined) {
      stops.push(
        every(
          RETENTION_INTERVAL_MS,
          () => dropFinishedOrders(store, Date.now() - retentionDays * DAY_MS),
          logger,
        ),
      );
    }
    return async (): Promise<void> => void (await Promise.all(stops.map((stop) => stop())));
  },
};
