import type { Status } from '../../schemas/status.ts';
import type { Access } from '../access/access.ts';
import type { Context } from '../stream/context.ts';
import { countVehicles } from '../vehicles/vehicles.ts';

/** Long enough for a tick or a few positions to pass, so that an idle pipeline shows no lag. */
const SETTLE_MS = 250;

export async function getStatus(context: Context, access: Access): Promise<Status> {
  const { runtime, catalogue } = context;
  const checking = runtime.check();
  const stages = await stageLags(context, SETTLE_MS);
  const lags = Object.values(stages);
  let lag = lags.includes(null) ? null : (lags as number[]).reduce((sum, one) => sum + one, 0);
  const problems = (await checking).flatMap(({ name, problem }) => (problem ? [{ name, problem }] : []));
  const isUp = (name: string): boolean => !problems.some((problem) => problem.name === name);
  const searchable = async (): ReturnType<typeof runtime.history.count> => {
    if (lag === 0) await runtime.history.refresh();
    return runtime.history.count(access.owner);
  };
  const [counts, vehicles] = await Promise.all([
    isUp('elasticsearch') ? searchable().catch(() => undefined) : undefined,
    isUp('redis') ? countVehicles(context, access).catch(() => null) : null,
  ]);
  if (!counts && lag === 0) lag = null;
  const seesAll = access.owner === undefined;
  return {
    runtime: runtime.name,
    positions: counts?.positions ?? null,
    alerts: counts?.alerts ?? null,
    rejected: counts?.rejected ?? null,
    late: counts?.late ?? null,
    vehicles,
    fences: catalogue.fenceCount(access.owner),
    lag,
    stages: seesAll ? stages : undefined,
    // The words may name the operator's hosts.
    problems: seesAll
      ? problems
      : problems.map(({ name }) => ({ name, problem: 'It needs the attention of an admin.' })),
  };
}

/** Asked in the order of the chain, so that work cannot slip from a stage not yet asked to one already asked. */
export async function stageLags(context: Context, waitMs: number): Promise<Record<string, number | null>> {
  const deadlineMs = Date.now() + waitMs;
  const lags: Record<string, number | null> = {};
  let isLogDown = false;
  for (const { name, source, heldCount } of context.stages) {
    const lag: number | null = isLogDown
      ? null
      : await context.runtime.log.lag(name, source, Math.max(0, deadlineMs - Date.now())).catch(() => null);
    isLogDown = lag === null;
    const held = heldCount && lag !== null ? await heldCount(context).catch(() => null) : 0;
    lags[name] = lag === null || held === null ? null : lag + held;
  }
  return lags;
}
