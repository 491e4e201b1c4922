import { NO_OWNER } from '../../../schemas/keys.ts';
import type { StoredPosition } from '../../../schemas/position.ts';
import { ALERTS } from '../../../schemas/records/alert.ts';
import { clipGaps, type Gap, readGaps, writeGaps } from '../../../schemas/records/gaps.ts';
import { POSITIONS } from '../../../schemas/records/position.ts';
import type { Profile } from '../../../schemas/records/profile.ts';
import { closesVisit } from '../../../schemas/records/visit.ts';
import type { LiveFence } from '../../fences/live-fence.ts';
import { scanHistory } from '../../history/scan-history.ts';
import type { History, SortKey } from '../../ports/history.ts';
import type { Context } from '../../stream/context.ts';
import { withGap } from '../rules/gap.ts';
import { showsChange } from '../rules/presence.ts';
import { MAX_WAIT_MS } from '../track.ts';
import { type Correction, TRACK_COLUMNS } from './correction.ts';
import { KnownAttributes } from './known-attributes.ts';
import { NEIGHBOURS, readLeadIn } from './lead-in.ts';
import { Rerun } from './rerun.ts';
import { timeOf } from './stored-rows.ts';
import { type Episode, type StoredEpisode, StoredVisits } from './stored-visits.ts';

/** How many fixes must follow the last new one before a step may end. */
const TAIL_FIXES = 16;
const [FIRST_PAGE, LARGEST_PAGE] = [64, 1024];
/** After this many positions, a step ends at the first place where it can. */
const STEP_POSITIONS = 4000;
/** If this many positions on time show a visit that is not stored, its fence did not count then. */
const UNJUDGED_AFTER = 256;
/** Positions from further ahead than this, of both our clock and the vehicle's, have no place in the track yet. */
const MAX_AHEAD_MS = 60_000;

/** The stretch of a track to begin a step with. */
export interface Stretch {
  vehicleId: string;
  profile: Profile;
  fromMs: number;
  /** If set, only this fence counts, and every position up to the stretch's `toMs` is new to it. */
  lookBack?: { fence: LiveFence; fromMs: number; toMs: number };
  toMs: number;
}

export interface Retraced extends Pick<Correction, 'positions' | 'endsOnTrack' | 'track' | 'lastTimeMs'> {
  found: Episode[];
  stored: StoredEpisode[];
  /** What is new of the rerun's. */
  speeding: Rerun['speeding'];
  /** Only visits that touch one of these spans may change. */
  newSpans: [fromMs: number, toMs: number][];
  /** Set if the vehicle has no later position. Its stays are then what the geofence worker should have. */
  presentStays?: Rerun['vehicle']['stays'];
  /** Nothing up to this time needs another look. */
  doneThroughMs: number;
  /** Whether the next step must go on from there, with or without late positions. */
  isCut: boolean;
}

/**
 * Reruns a track from shortly before a time, until the rerun agrees with the stored visits again. A visit that is
 * under way in both at that point keeps its stored end. So the cost follows the new positions, and not the history.
 * `isWaiting` says that the geofence worker has yet to decide whether the vehicle's last positions are strays.
 */
export async function retrace(context: Context, stretch: Stretch, isWaiting: boolean): Promise<Retraced> {
  const { history } = context.runtime;
  const { vehicleId, lookBack } = stretch;
  const { view, subject, earlier, fromMs } = await readLeadIn(context, stretch);
  const isOwn = ({ owner = NO_OWNER }: StoredPosition): boolean => subject.isOwn(owner);
  const throughMs = subject.era?.throughMs ?? Infinity;
  const rerun = new Rerun(context.catalogue, view, vehicleId);
  const stored = new StoredVisits(history, subject);
  const progress = new Progress(stretch, fromMs);
  const known = new KnownAttributes(context.catalogue, subject);
  await known.readBefore(context, subject, earlier.length > 0 ? timeOf(earlier[0]) : fromMs);
  const complete = (position: StoredPosition): StoredPosition => known.complete(position, () => stored.all);
  const [last] = await context.runtime.cells.lastPositions([vehicleId]);
  const toMs = Math.min(throughMs + 1, Math.max(Date.now(), last?.timeMs || 0) + MAX_AHEAD_MS);
  const query = { vehicleId, fromMs, toMs };

  let after: SortKey | undefined;
  let ending: Ending | undefined;
  for (let limit = FIRST_PAGE; !ending; limit = Math.min(LARGEST_PAGE, 2 * limit)) {
    const { matches } = await history.search(POSITIONS, { ...query, after, limit });
    after = matches.at(-1)?.key;
    const read = matches.map(({ item }) => item);
    const foreign = read.find((position) => !isOwn(position) && timeOf(position) >= stretch.fromMs);
    const page = read.slice(0, foreign && read.indexOf(foreign)).filter(isOwn);
    if (page.length > 0) {
      const firstMs = timeOf(page[0]);
      await stored.read(progress.count > 0 ? progress.lastTimeMs : firstMs, timeOf(page[page.length - 1]));
      if (progress.count === 0)
        rerun.begin(
          earlier.map(complete),
          stored.all.filter((each) => isUnderWayBefore(each, firstMs)),
        );
    }
    for (const position of page) {
      rerun.take(position, complete(position));
      progress.note(position);
    }
    if (foreign) ending = 'handover';
    else if (read.length < limit && throughMs < Infinity) ending = 'edit';
    else if (read.length < limit)
      ending = subject.isOwn(context.catalogue.profileOf(vehicleId).owner) ? 'present' : 'handover';
    else ending = endingOf(rerun, stored.all, progress, stretch);
    if (foreign) progress.doneThroughMs = Math.max(stretch.fromMs, timeOf(foreign) - 1);
    else if (read.length < limit) progress.doneThroughMs = throughMs;
  }

  const { lastTimeMs, doneThroughMs, newSpans } = progress;
  const isAtLast = ending === 'present' || (ending === 'edit' && last?.timeMs === lastTimeMs);
  if (!isWaiting || !isAtLast) rerun.confirmJump();
  const storedAll = stored.all;
  endOpenVisits(rerun, storedAll, ending, lastTimeMs);
  // What a former owner's positions led to is theirs, and late positions do not change it.
  const isRepair = !lookBack && ending !== 'handover';
  const spans = isRepair ? newSpans : [];
  if (lookBack) spans.push([lookBack.fromMs, lookBack.toMs - 1]);
  // The engine remembers a track for a while, so late positions can change which of the later ones are strays.
  const positions = isRepair ? rerun.changedStrays() : [];
  for (const timeMs of positions.map(timeOf)) spans.push([timeMs - MAX_WAIT_MS, timeMs + MAX_WAIT_MS]);
  return {
    found: rerun.found,
    stored: storedAll,
    speeding: await newSpeeding(history, rerun, stretch),
    newSpans: spans,
    positions,
    track:
      isAtLast && !lookBack && progress.count > 0
        ? TRACK_COLUMNS.map((name) => rerun.vehicle[name])
        : undefined,
    endsOnTrack: isAtLast && !rerun.vehicle.notes?.jump && !lookBack,
    lastTimeMs,
    presentStays: ending === 'present' ? (rerun.vehicle.stays ?? []) : undefined,
    doneThroughMs: doneThroughMs ?? (ending === 'cut' ? progress.resumableMs : lastTimeMs),
    isCut: ending === 'cut',
  };
}

/** Why a step ends: the rerun agrees with the history, the step is long enough, or the positions of the era or the owner run out. */
type Ending = 'agreed' | 'cut' | 'edit' | 'handover' | 'present';

class Progress {
  count = 0;
  /** How many positions have followed the last new one. */
  sinceNew = 0;
  doneThroughMs: number | undefined;
  readonly newSpans: [fromMs: number, toMs: number][];
  readonly #stretch: Stretch;
  readonly #recentMs: number[] = [];

  constructor(stretch: Stretch, fromMs: number) {
    this.#stretch = stretch;
    this.newSpans = [[fromMs, stretch.fromMs]];
  }

  get lastTimeMs(): number {
    return this.#recentMs.at(-1) ?? Number.NaN;
  }

  /** A step that goes on from here takes the last positions again, since later ones may change what they mean. */
  get resumableMs(): number {
    return this.#recentMs[0];
  }

  note(position: StoredPosition): void {
    const { lookBack, fromMs, toMs } = this.#stretch;
    const timeMs = timeOf(position);
    if (this.#recentMs.push(timeMs) > TAIL_FIXES) this.#recentMs.shift();
    this.count++;
    const isNew = lookBack ? timeMs <= toMs : position.late || timeMs <= fromMs;
    if (isNew && this.sinceNew > NEIGHBOURS)
      this.newSpans.push([this.#recentMs.at(-NEIGHBOURS) as number, timeMs]);
    this.sinceNew = isNew ? 0 : this.sinceNew + 1;
    if (this.sinceNew <= NEIGHBOURS) this.newSpans[this.newSpans.length - 1][1] = timeMs;
  }
}

/** An episode is added if a new position began it. */
async function newSpeeding(
  history: History,
  rerun: Rerun,
  { vehicleId, lookBack }: Stretch,
): Promise<Rerun['speeding']> {
  const found = rerun.speeding.filter(({ alert: { late, timeMs } }) =>
    lookBack ? timeMs >= lookBack.fromMs && timeMs < lookBack.toMs : late,
  );
  if (found.length === 0) return [];
  const timesMs = found.map(({ alert }) => alert.timeMs);
  const span = { fromMs: Math.min(...timesMs), toMs: Math.max(...timesMs) + 1 };
  const stored = await scanHistory(history, ALERTS, {
    vehicleId,
    ...span,
    types: ['speeding'],
    limit: Infinity,
  });
  const storedIds = new Set(stored.map(({ id }) => id));
  return found.filter(({ alert }) => !storedIds.has(ALERTS.id(alert)));
}

/** Undefined if the step must read on. */
function endingOf(
  rerun: Rerun,
  stored: StoredEpisode[],
  progress: Progress,
  stretch: Stretch,
): Ending | undefined {
  const { lastTimeMs, sinceNew, count, resumableMs } = progress;
  if (rerun.isUndecided || !(resumableMs > stretch.fromMs)) return undefined;
  const underWay = stored.filter((each) => isUnderWayAt(each, lastTimeMs));
  if (
    underWay.some(({ fence, settledUntilMs = 0 }) => settledUntilMs <= lastTimeMs && !rerun.open.has(fence))
  )
    return undefined;
  const { vehicle } = rerun;
  const isWanted = ({ fence, visit }: Episode): boolean =>
    stretch.lookBack
      ? visit.timeMs < stretch.lookBack.toMs
      : sinceNew < UNJUDGED_AFTER ||
        !showsChange(fence, false, vehicle, fence.shape.contains(vehicle.latitude, vehicle.longitude));
  const hasNewVisit = [...rerun.open.values()].some(
    (episode) => !underWay.some(({ fence }) => fence === episode.fence) && isWanted(episode),
  );
  if (!hasNewVisit && sinceNew >= TAIL_FIXES) return 'agreed';
  return count >= STEP_POSITIONS ? 'cut' : undefined;
}

function endOpenVisits(rerun: Rerun, stored: StoredEpisode[], ending: Ending, lastTimeMs: number): void {
  rerun.finish();
  // An edit ends a moving vehicle's visit at its last position.
  const underWay = stored.filter(
    (each) =>
      isUnderWayAt(each, lastTimeMs) ||
      (ending === 'edit' && each.visit.endMs === lastTimeMs && each.visit.reason === 'reshaped'),
  );
  // What follows the edit rests on these, and is not rerun here.
  for (const episode of ending === 'edit' ? underWay : [])
    if (!rerun.open.has(episode.fence)) episode.settledUntilMs = Infinity;
  for (const episode of [...rerun.open.values()]) {
    const { fence, visit, alerts } = episode;
    const same = underWay.find((each) => each.fence === fence);
    if (same) {
      const gaps = [...readGaps(visit.gaps), ...clipGaps(readGaps(same.visit.gaps), lastTimeMs, Infinity)];
      const joined = gaps.reduce<Gap[]>(withGap, []);
      Object.assign(visit, { endMs: same.visit.endMs, reason: same.visit.reason, gaps: writeGaps(joined) });
      alerts.push(...same.alerts.filter(({ type }) => closesVisit(type)));
    } else if (ending === 'handover') rerun.handOver(fence);
    // It gets no closing alert, because the next step lengthens it.
    else if (ending === 'cut') visit.endMs = lastTimeMs;
    // Its fence did not count at the time. The stored visits that it touches stay as they are.
    else if (ending !== 'present') stored.push({ ...episode, settledUntilMs: Infinity });
  }
}

function isUnderWayBefore({ visit, settledUntilMs }: StoredEpisode, timeMs: number): boolean {
  return settledUntilMs !== Infinity && visit.timeMs < timeMs && timeMs <= visit.endMs;
}

function isUnderWayAt({ visit }: Episode, timeMs: number): boolean {
  return visit.timeMs <= timeMs && timeMs < visit.endMs;
}
