import { NO_OWNER } from '../../../schemas/keys.ts';
import type { StoredPosition } from '../../../schemas/position.ts';
import { POSITIONS } from '../../../schemas/records/position.ts';
import { VISITS } from '../../../schemas/records/visit.ts';
import type { CatalogueView } from '../../fences/catalogue-view.ts';
import { FenceScopes, type ScopeSearch } from '../../fences/fence-scopes.ts';
import type { LiveFence } from '../../fences/live-fence.ts';
import { scanHistory } from '../../history/scan-history.ts';
import type { Context } from '../../stream/context.ts';
import { DAY_MS } from '../../text/day.ts';
import { changesHands } from '../../vehicles/last-position.ts';
import { type Era, eraOf } from './era.ts';
import { Redrawn } from './redrawn.ts';
import type { Stretch } from './retrace.ts';
import { timeOf } from './stored-rows.ts';
import type { Subject } from './stored-visits.ts';

/** How many fixes before or after it a position can change the meaning of. */
export const NEIGHBOURS = 3;
/** How many fixes back the engine remembers a track. */
const TRACK_FIXES = 64;
const RECENT_VISITS = 64;

/** Where a rerun begins, and with which fences. */
interface LeadIn {
  view: CatalogueView;
  subject: Subject;
  /** The positions before `fromMs`, which only give the engine a track. */
  earlier: StoredPosition[];
  fromMs: number;
}

/** Finds where the rerun must begin, so that nothing which waited for confirmation at the stretch's start is missed. */
export async function readLeadIn(context: Context, stretch: Stretch): Promise<LeadIn> {
  const { history } = context.runtime;
  const { vehicleId, profile, fromMs } = stretch;
  const { view, subject } = scopeOf(context, stretch);
  async function ownBefore(toMs: number, limit: number): Promise<StoredPosition[]> {
    const positions = (
      await scanHistory(history, POSITIONS, { vehicleId, toMs, descending: true, limit })
    ).reverse();
    return positions.slice(positions.findLastIndex(({ owner = NO_OWNER }) => !subject.isOwn(owner)) + 1);
  }
  async function beginAt(timeMs: number): Promise<LeadIn> {
    const era = stretch.lookBack ? undefined : await eraOf(context, stretch, timeMs);
    const beginMs = era?.fromMs ?? timeMs;
    const earlier = await ownBefore(beginMs, TRACK_FIXES);
    return { ...scopeOf(context, stretch, era), earlier, fromMs: beginMs };
  }
  const before = await ownBefore(fromMs, NEIGHBOURS);
  const last = before.at(-1);
  if (!last) return beginAt(fromMs);
  const recent = {
    vehicleId,
    fromMs: timeOf(last) - DAY_MS,
    toMs: fromMs,
    descending: true,
    limit: RECENT_VISITS,
  };
  const visits = await scanHistory(history, VISITS, recent);
  const fences = [
    ...view.scopes.found.slice(0, view.scopes.lookUp(vehicleId, profile, last.latitude, last.longitude)),
    ...visits.flatMap(({ fenceOwner = NO_OWNER, fenceId }) => view.fence(fenceOwner, fenceId) ?? []),
  ];
  return beginAt(timeOf(before[0]) - fences.reduce((most, { confirmMs }) => Math.max(most, confirmMs), 0));
}

function scopeOf(
  { catalogue }: Context,
  { vehicleId, profile, lookBack }: Stretch,
  era?: Era,
): Pick<LeadIn, 'view' | 'subject'> {
  const only = lookBack?.fence;
  const drawings = era?.drawings ?? new Map<LiveFence, LiveFence>();
  let scopes: ScopeSearch = drawings.size > 0 ? Redrawn.of(catalogue).scopesWith(drawings) : catalogue.scopes;
  if (only) {
    const alone = new FenceScopes();
    alone.add(only);
    scopes = alone;
  }
  function fenceOf(owner: string, id: string): LiveFence | undefined {
    const present = catalogue.fence(owner, id);
    const fence = present && (drawings.get(present) ?? present);
    return (!only || fence === only) && fence?.appliesTo(vehicleId, profile) ? fence : undefined;
  }
  const isOwn = (owner: string): boolean =>
    only ? owner === profile.owner : !changesHands(owner, profile.owner);
  const { version } = catalogue;
  const hasTimers = catalogue.hasTimers || [...drawings.values()].some((fence) => fence.hasTimers);
  return {
    view: {
      version,
      scopes,
      hasTimers,
      hasCrossings: false,
      fence: fenceOf,
      profileOf: () => profile,
      registrationVersion: () => -1,
    },
    subject: { vehicleId, fenceId: only?.id, fenceOf, isOwn, era },
  };
}
