import type { ConnectedSource } from '../../schemas/records/position.ts';
import { every } from '../concurrency/every.ts';
import type { Stop } from '../ports/log.ts';
import { awaitBarrier, type Barrier } from './barriers.ts';
import type { Context } from './context.ts';
import { broadcast, packTick, type Tick } from './signals.ts';

const TICK_INTERVAL_MS = 500;
/** A process that goes this long between turns was asleep or frozen, and took no positions meanwhile. */
const MAX_TURN_GAP_MS = 5000;
const MAX_LOG_WAIT_MS = 2000;
const MAX_INGEST_WAIT_MS = 10 * 60_000;

/** What the ticker asks of a source of positions. A quiet vehicle proves nothing while its source was not listening. */
export interface Listener {
  /** Set on a source that can be cut off. That holds up the timers of its own vehicles alone. */
  readonly name?: ConnectedSource;
  /** The stages that hold what the source has received and is not yet in the log. */
  readonly backlog: Barrier;
  /**
   * 0 if it listens whenever this process and the log are up. One with a name gives since when it has listened without a
   * break, and Infinity while it is cut off. Undefined if it listens in other processes, so that this one cannot tell.
   */
  listeningSinceMs(context: Context): number | undefined;
}

/** By process, the earliest time at which one of its workers needs a tick. */
const requests = new WeakMap<Context, number>();

/**
 * Where no fence has a timer, ticks are sent only on request, so that an idle server writes nothing.
 * Each tick ends all requests. It reaches every worker, and those that need another ask again.
 */
export function askForTick(context: Context, atMs: number): void {
  requests.set(context, Math.min(atMs, requests.get(context) ?? atMs));
}

/**
 * Sends the ticks that fire timers. Each waits until all that the sources received before it is in
 * the log, so a backlog delays timers and never sets them off. Nor does a source that is cut off or held up.
 */
export function startTicker(context: Context, sources: readonly Listener[]): Stop {
  const { catalogue, logger } = context;
  const backlog = sources.flatMap((source) => source.backlog);
  let upSinceMs = Date.now();
  let awakeAtMs = upSinceMs;
  let hasTicked = false;
  let hasFailed = false;

  function noticeSleep(): void {
    if (Date.now() - awakeAtMs > MAX_TURN_GAP_MS) upSinceMs = Date.now();
    awakeAtMs = Date.now();
  }

  /** A log that fails or takes long was down until then, and took no positions either. */
  async function askLog<Answer>(ask: () => Promise<Answer>): Promise<Answer> {
    const askedAtMs = Date.now();
    const answer = await ask();
    if (hasFailed || Date.now() - askedAtMs > MAX_LOG_WAIT_MS) upSinceMs = Date.now();
    return answer;
  }

  async function turn(): Promise<void> {
    const isRequested = (requests.get(context) ?? Number.POSITIVE_INFINITY) <= Date.now();
    if (!catalogue.hasTimers && hasTicked && !isRequested && !hasFailed) return;
    noticeSleep();
    const tick = tickOf(context, sources, upSinceMs);
    try {
      const held = await askLog(async () => (await context.runtime.log.heldSinceMs?.('telemetry')) ?? {});
      if (Object.keys(held).length > 0) tick.heldSinceMs = held;
      const isBehind = !(await askLog(() => awaitBarrier(context, backlog, 0)));
      if (isBehind && !(await awaitBarrier(context, backlog, MAX_INGEST_WAIT_MS))) return;
      requests.delete(context);
      await askLog(() => broadcast(context.runtime.log, packTick(tick)));
      hasTicked = true;
      hasFailed = false;
    } catch (error) {
      hasFailed = true;
      upSinceMs = Date.now();
      throw error;
    }
  }

  const watch = setInterval(noticeSleep, TICK_INTERVAL_MS);
  const stopTurns = every(TICK_INTERVAL_MS, turn, logger);
  return async (): Promise<void> => {
    clearInterval(watch);
    // Not awaited: a turn may be waiting out a backlog, and its tick is not needed.
    void stopTurns();
  };
}

function tickOf(context: Context, sources: readonly Listener[], upSinceMs: number): Tick {
  const tick: Tick = { timeMs: Date.now(), upSinceMs, isFromApi: true };
  for (const { name, listeningSinceMs } of sources) {
    const sinceMs = listeningSinceMs(context);
    // Only a process that serves the API can speak for every source.
    if (sinceMs === undefined) tick.isFromApi = false;
    else if (name && sinceMs > 0)
      tick.connectedSinceMs = { ...tick.connectedSinceMs, [name]: Number.isFinite(sinceMs) ? sinceMs : null };
  }
  return tick;
}
