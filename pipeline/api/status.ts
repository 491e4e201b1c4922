import type { Status } from '../../schemas/status.ts';
import type { Access } from '../access/access.ts';
import { crowdedFences } from '../around/crowds.ts';
import type { Health } from '../ports/runtime.ts';
import { connectionProblems } from '../positions/connections.ts';
import type { Context } from '../stream/context.ts';
import { stageProblems } from '../stream/stage-problems.ts';
import type { Stage } from '../stream/stages.ts';
import { countVehicles } from '../vehicles/vehicles.ts';

/** How long to wait for stages to catch up, so that a tick or a few positions in passing do not show as lag. */
const SETTLE_MS = 250;

export async function getStatus(context: Context, access: Access): Promise<Status> {
  const { runtime, catalogue } = context;
  const checking = runtime.check();
  const stages = await stageLags(context, SETTLE_MS);
  const lags = Object.values(stages);
  let lag = lags.includes(null) ? null : (lags as number[]).reduce((sum, one) => sum + one, 0);
  const problems = await findProblems(context, await checking, stages);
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
    crowdedFences: isUp('redis') ? await crowdedFences(context, access).catch(() => undefined) : undefined,
    lag,
    stages: seesAll ? stages : undefined,
    // A problem's text may name the operator's hosts, so a key that belongs to one owner does not get it.
    problems: seesAll
      ? problems
      : problems.map(({ name }) => ({ name, problem: 'It needs the attention of an admin.' })),
  };
}

/** The problems of the servers, of the sources, and then of the stages. A stage that waits for a server which is listed is left out. */
export async function findProblems(
  context: Context,
  healths: readonly Health[],
  lags: Record<string, number | null>,
): Promise<Required<Health>[]> {
  const problems = healths.flatMap(({ name, problem }) => (problem ? { name, problem } : []));
  if (problems.some(isVital)) return problems;
  problems.push(...connectionProblems(context));
  const isHistoryDown = problems.some(({ name }) => name === 'elasticsearch');
  const stages = context.stages.filter((stage) => !(isHistoryDown && needsHistory(stage)));
  return [...problems, ...(await stageProblems(context, stages, lags))];
}

/** Whether no alert flows without it. */
export function isVital({ name }: Health): boolean {
  return ['storage', 'kafka', 'redis'].includes(name);
}

export function needsHistory({ role }: Stage): boolean {
  return role === 'archive' || role === 'repair';
}

/**
 * The lag of each stage, or null if it is unknown. Stages are asked in the order in which work flows through them.
 * In any other order, work could move on to a stage that was already asked, and not be counted.
 */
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
