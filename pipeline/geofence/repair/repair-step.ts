import { NO_OWNER } from '../../../schemas/keys.ts';
import { POSITIONS } from '../../../schemas/records/position.ts';
import { scanHistory } from '../../history/scan-history.ts';
import type { Context } from '../../stream/context.ts';
import { retraceLegs } from '../../trips/retrace-legs.ts';
import { changesHands } from '../../vehicles/last-position.ts';
import { compare } from './compare.ts';
import type { Changes } from './correction.ts';
import { retrace, type Stretch } from './retrace.ts';
import { profileOf, timeOf } from './stored-rows.ts';
import { joinRanges, type Range, rangesAfter, type Task } from './tasks.ts';

const POSITIONS_PER_LOOK = 1000;
const STRETCHES_PER_STEP = 8;

export interface StepOutcome {
  changes?: Changes;
  /** What is left of the task once the changes have been made. */
  ranges: Range[];
  legs?: Range[];
}

/** Works through a task's ranges until something must change. The history must hold that before the next is read. */
export async function repairStep(context: Context, task: Task, isWaiting: boolean): Promise<StepOutcome> {
  const { catalogue } = context;
  const { version } = catalogue;
  const registrationVersion = catalogue.registrationVersion(task.vehicleId);
  let { ranges, legs } = task;
  for (let count = 0; count < STRETCHES_PER_STEP && ranges.length > 0; count++) {
    const stretch = await (task.lookBack ? lookBackStretch : lateStretch)(context, task, ranges[0]);
    if (typeof stretch === 'number') {
      ranges = rangesAfter(ranges, stretch, false);
      continue;
    }
    const retraced = await retrace(context, stretch, isWaiting);
    // A fence that was edited meanwhile has been judged partly as it was.
    const isStale = [...retraced.found, ...retraced.stored, ...retraced.speeding].some(
      ({ fence }) =>
        fence.version > version || catalogue.fence(fence.owner, fence.id)?.version !== fence.version,
    );
    if (isStale) break;
    ranges = rangesAfter(ranges, retraced.doneThroughMs, retraced.isCut);
    if (!task.lookBack && retraced.newSpans.length > 0)
      legs = joinRanges([...(legs ?? []), ...retraced.newSpans]);
    const changes = compare(retraced, task.lookBack !== undefined);
    if (changes.fences.length + changes.positions.length > 0 || changes.track)
      return { changes: { ...changes, registrationVersion }, ranges, legs };
    if (retraced.isCut) break;
  }
  return { ranges, legs };
}

/** The last step of a backlog. `presentMs` is missing if the reading is void, and null for a vehicle with no fix. */
export async function legsStep(
  context: Context,
  { vehicleId, legs }: Task,
  presentMs?: number | null,
): Promise<StepOutcome> {
  if (presentMs === undefined) return { ranges: [], legs };
  if (presentMs === null || !legs) return { ranges: [] };
  const { owner } = context.catalogue.profileOf(vehicleId);
  const subject = { vehicleId, isOwn: (then: string): boolean => !changesHands(then, owner) };
  const { rows, left, ...trips } = await retraceLegs(context, subject, legs, presentMs);
  const none = { fences: [], stays: [], positions: [], alerts: [], visits: [], endsOnTrack: false };
  return {
    changes: { ...none, registrationVersion: -1, lastTimeMs: presentMs, legs: rows, trips },
    ranges: [],
    legs: left.length > 0 ? left : undefined,
  };
}

/** The stretch from the range's first late position. If it finds none, it gives the time up to which it looked. */
async function lateStretch(
  { runtime, catalogue }: Context,
  { vehicleId, receivedAtMs }: Task,
  [fromMs, toMs, isResumed]: Range,
): Promise<Stretch | number> {
  const stretch = { vehicleId, profile: catalogue.profileOf(vehicleId), fromMs, toMs };
  if (isResumed) return stretch;
  const query = { vehicleId, fromMs, toMs: toMs + 1, limit: POSITIONS_PER_LOOK };
  const positions = await scanHistory(runtime.history, POSITIONS, query);
  // A position that was sent again is stored as it first came, and is no news.
  const first = positions.find(({ receivedAt }) => receivedAt && Date.parse(receivedAt) >= receivedAtMs);
  if (first) return { ...stretch, fromMs: timeOf(first) };
  return positions.length < query.limit ? toMs : Math.max(fromMs, timeOf(positions[query.limit - 1]) - 1);
}

/** The stretch from the range's first position that the fence may see, which says whose the vehicle was then. */
async function lookBackStretch(
  { runtime, catalogue }: Context,
  { vehicleId, lookBack }: Task,
  [fromMs, toMs]: Range,
): Promise<Stretch | number> {
  const fence = lookBack && catalogue.fence(lookBack.owner, lookBack.id);
  if (!fence) return Infinity;
  const owner = fence.owner === NO_OWNER ? undefined : fence.owner;
  const [first] = await scanHistory(runtime.history, POSITIONS, { vehicleId, owner, fromMs, limit: 1 });
  if (!first) return Infinity;
  const [then, now] = [profileOf(first), catalogue.profileOf(vehicleId)];
  const profile = then.owner === now.owner ? now : then;
  return { vehicleId, profile, fromMs: timeOf(first), toMs, lookBack: { ...lookBack, fence } };
}
