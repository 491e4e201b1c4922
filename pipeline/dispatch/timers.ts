import { every } from '../concurrency/every.ts';
import type { Stop } from '../ports/log.ts';
import type { Context } from '../stream/context.ts';
import { DAY_MS } from '../text/day.ts';
import { commandRecord } from './commands.ts';
import { dropFinishedOrders, isAnyWaiting } from './order-rows.ts';

const TICK_INTERVAL_MS = 500;
const RETENTION_INTERVAL_MS = 3_600_000;

/** Starts what runs beside the dispatcher: its ticks, and the removal of old orders. */
export function startDispatchTimers(context: Context): Stop {
  const { runtime, settings, logger } = context;
  const { retentionDays } = settings;
  const stops = [startTicks(context)];
  if (retentionDays !== undefined) {
    const drop = (): Promise<void> => dropFinishedOrders(runtime.store, Date.now() - retentionDays * DAY_MS);
    stops.push(every(RETENTION_INTERVAL_MS, drop, logger));
  }
  return async (): Promise<void> => void (await Promise.all(stops.map((stop) => stop())));
}

/**
 * The dispatcher acts only when a command arrives. So it is sent a tick while any order waits, and after any edit to
 * a vehicle, which may have taken a courier away from its order.
 */
function startTicks({ runtime: { log, store }, catalogue, logger }: Context): Stop {
  // Vehicles may have been edited while no dispatcher was running.
  let isTickOwed = true;

  async function tick(): Promise<void> {
    // The store is asked, because after a restart there is no dispatcher until a command arrives.
    if (!isTickOwed && !(await isAnyWaiting(store))) return;
    isTickOwed = false;
    await log.append([commandRecord({ type: 'tick' }, 0)]).catch((error: unknown) => {
      isTickOwed = true;
      throw error;
    });
  }

  const stopListening = catalogue.onChange(({ vehicleId }) => {
    if (vehicleId === undefined || isTickOwed) return;
    isTickOwed = true;
    // One tick serves all the edits of a batch. If it fails, the timer sends it again and logs the failure.
    queueMicrotask(() => void tick().catch(() => {}));
  });
  const stopTimer = every(TICK_INTERVAL_MS, tick, logger);
  return (): Promise<void> => {
    stopListening();
    return stopTimer();
  };
}
