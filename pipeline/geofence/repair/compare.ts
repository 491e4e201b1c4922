import { ALERTS, type AlertRow } from '../../../schemas/records/alert.ts';
import { clipGaps, readGaps, writeGaps } from '../../../schemas/records/gaps.ts';
import { closesVisit, opensVisit, VISITS, type VisitRow } from '../../../schemas/records/visit.ts';
import type { LiveFence } from '../../fences/live-fence.ts';
import { MAX_ALERT_AGE_MS } from '../../notify/routing.ts';
import { timeOnSiteReachedMs } from '../rules/gap.ts';
import { wholeMs } from '../rules/rule.ts';
import type { Changes, StayChange } from './correction.ts';
import type { Retraced } from './retrace.ts';
import { alertIn } from './stored-rows.ts';
import type { Episode, StoredEpisode } from './stored-visits.ts';

/** Visits to one fence that overlap one another, each list in order. The found ones are to replace the stored ones. */
interface Group {
  found: Episode[];
  stored: StoredEpisode[];
  fromMs: number;
  toMs: number;
}

/** What must change for the history and the vehicle's row to agree with a rerun. It is empty if they do. */
export function compare(retraced: Retraced, isLookBack: boolean): Omit<Changes, 'registrationVersion'> {
  const { found, stored, newSpans, lastTimeMs, positions, endsOnTrack, track, presentStays = [] } = retraced;
  const changes: Omit<Changes, 'registrationVersion'> = {
    alerts: [],
    visits: [],
    stays: [],
    fences: [],
    positions,
    endsOnTrack,
    track,
    lastTimeMs,
  };
  const waiting = presentStays.filter(
    ({ pending }) => pending && newSpans.some(([, toMs]) => toMs >= pending.timeMs),
  );
  for (const fence of new Set([...found, ...stored, ...waiting].map((each) => each.fence))) {
    const { confirmMs, owner, id, version } = fence;
    const isOfFence = (episode: { fence: LiveFence }): boolean => episode.fence === fence;
    const storedOpen = stored.find((each) => isOfFence(each) && each.visit.endMs === Infinity);
    let open: Episode | undefined = storedOpen;
    let isWithheld: boolean | undefined;
    const countBefore = changes.alerts.length + changes.visits.length;
    for (const group of groupsOf(found.filter(isOfFence), stored.filter(isOfFence))) {
      const isTouched = newSpans.some(
        ([fromMs, toMs]) => group.fromMs - confirmMs <= toMs && fromMs <= group.toMs + confirmMs,
      );
      if (!isTouched || !keepSettled(group, lastTimeMs, isLookBack)) continue;
      const visits = changedVisits(group);
      for (const episode of group.found) completeAlerts(episode, group, lastTimeMs, isLookBack);
      const alerts = changedAlerts(group, isLookBack);
      for (const visit of visits) changes.visits.push(visit);
      for (const alert of alerts) changes.alerts.push(alert);
      if (
        !visits.some(({ endMs }) => endMs === Infinity) &&
        !(storedOpen && group.stored.includes(storedOpen) && visits.length > 0)
      )
        continue;
      open = group.found.find(({ visit }) => visit.endMs === Infinity);
      const opening = open?.alerts.find(
        (alert) => opensVisit(alert.type) && alerts.includes(alert) && !alert.supersedes,
      );
      isWithheld = opening && (isLookBack || isTooOld(opening));
    }
    const stay = presentStays.find((each) => isOfFence(each) && each.isOpen === Boolean(open));
    const changesStay = open !== storedOpen || (stay !== undefined && waiting.includes(stay));
    if (changesStay) {
      const gaps = open ? readGaps(open.visit.gaps) : (stay?.gaps ?? []);
      const place = changes.fences.length;
      changes.stays.push({
        fence: place,
        wasOpen: Boolean(storedOpen),
        visit: open && startOf(open),
        gaps,
        pending: stay?.pending,
        isWithheld,
      });
    }
    if (changesStay || changes.alerts.length + changes.visits.length > countBefore)
      changes.fences.push({ owner, id, version });
  }
  addSpeeding(changes, retraced, isLookBack);
  changes.alerts.sort((a, b) => a.timeMs - b.timeMs);
  return changes;
}

function addSpeeding(
  { alerts, fences }: Pick<Changes, 'alerts' | 'fences'>,
  { speeding }: Retraced,
  isLookBack: boolean,
): void {
  for (const { fence, alert } of speeding) {
    const skipsRecipients = isLookBack || alert.timeMs < fence.drawnAtMs;
    alerts.push(Object.assign(alert, { late: true, skipsFeeds: isLookBack, skipsRecipients }));
  }
  for (const { owner, id, version } of new Set(speeding.map(({ fence }) => fence)))
    fences.push({ owner, id, version });
}

function groupsOf(found: Episode[], stored: StoredEpisode[]): Group[] {
  const all = [
    ...found.map((episode) => ({ episode, list: 'found' as const })),
    ...stored.map((episode) => ({ episode, list: 'stored' as const })),
  ];
  all.sort(
    ({ episode: { visit: a } }, { episode: { visit: b } }) => a.timeMs - b.timeMs || a.endMs - b.endMs || 0,
  );
  const groups: Group[] = [];
  for (const { episode, list } of all) {
    const { timeMs, endMs } = episode.visit;
    if (!(timeMs <= (groups.at(-1)?.toMs ?? Number.NaN)))
      groups.push({ found: [], stored: [], fromMs: timeMs, toMs: endMs });
    const group = groups[groups.length - 1];
    group[list].push(episode);
    group.toMs = Math.max(group.toMs, endMs);
  }
  return groups;
}

/**
 * Takes out of the group all that an edit or a handover has settled, and tells whether anything is left to change.
 * Say that a fence is drawn around a parked van. Late positions may end that visit, but they do not move its start.
 */
function keepSettled(group: Group, lastTimeMs: number, isLookBack: boolean): boolean {
  const { found, stored } = group;
  const untilMsOf = ({ settledUntilMs, visit }: StoredEpisode): number | undefined =>
    settledUntilMs ?? (visit.cause > 0 && !isLookBack ? visit.timeMs : undefined);
  let place = stored.findLastIndex((episode) => untilMsOf(episode) !== undefined);
  if (place < 0) return true;
  if (stored[place].settledUntilMs === Infinity && ++place === stored.length) return false;
  const { visit: kept, alerts } = stored[place];
  const untilMs = untilMsOf(stored[place]) ?? kept.timeMs;
  const heirPlace = found.findLastIndex(({ visit }) => visit.timeMs <= untilMs && visit.endMs >= kept.timeMs);
  if (heirPlace < 0 || untilMs > lastTimeMs) return false;
  const heir = found[heirPlace];
  const { timeMs, latitude, longitude, initial, cause } = kept;
  const gaps = [
    ...clipGaps(readGaps(kept.gaps), timeMs, heir.visit.timeMs),
    ...clipGaps(readGaps(heir.visit.gaps), timeMs, Infinity),
  ];
  Object.assign(heir.visit, { timeMs, latitude, longitude, initial, cause, gaps: writeGaps(gaps) });
  heir.alerts = [
    ...alerts.filter(({ type }) => opensVisit(type)),
    ...heir.alerts.filter((alert) => !opensVisit(alert.type) && alert.timeMs >= timeMs),
  ];
  group.found = found.slice(heirPlace);
  group.stored = stored.slice(place);
  return true;
}

function changedVisits({ found, stored }: Group): VisitRow[] {
  const unmatched = new Map(stored.map(({ visit }) => [VISITS.id(visit), visit]));
  const changed: VisitRow[] = [];
  for (const { visit } of found) {
    const old = unmatched.get(VISITS.id(visit));
    unmatched.delete(VISITS.id(visit));
    visit.late = old?.late ?? true;
    visit.initial &&= old?.initial ?? true;
    if (!old || old.endMs !== visit.endMs || old.gaps !== visit.gaps || old.initial !== visit.initial)
      changed.push(visit);
  }
  return [...changed, ...[...unmatched.values()].map((visit) => Object.assign(visit, { removed: true }))];
}

/** Gives a found visit the alerts that it should have, as far as repair decides them. */
function completeAlerts(episode: Episode, { stored }: Group, lastTimeMs: number, isLookBack: boolean): void {
  const { fence, visit } = episode;
  const storedAlerts = stored.flatMap(({ alerts }) => alerts);
  // An episode of speeding is added if a new position began it. None is taken back, since each was true.
  const alerts = episode.alerts.filter(({ type, late, timeMs }) =>
    type === 'speeding'
      ? (late || isLookBack) && !storedAlerts.some((old) => old.type === type && old.timeMs === timeMs)
      : opensVisit(type) || closesVisit(type),
  );
  const dwelt = dwellOf(episode, stored, lastTimeMs, fence.definition.dwellSeconds);
  if (dwelt) alerts.splice(opensVisit(alerts[0]?.type) ? 1 : 0, 0, dwelt);
  episode.alerts = alerts.map((alert) => alertIn(visit, alert));
}

/** It is worked out and not rerun, because it can fall long before or after the positions that were read. */
function dwellOf(
  { visit, alerts }: Episode,
  stored: Episode[],
  lastTimeMs: number,
  seconds: number | undefined,
): AlertRow | undefined {
  const isDwell = ({ type }: AlertRow): boolean => type === 'dwell';
  const same = stored.find((old) => old.visit.timeMs === visit.timeMs && old.visit.gaps === visit.gaps);
  const kept = same?.alerts.find(isDwell);
  if (kept) return kept.timeMs <= visit.endMs ? kept : undefined;
  if (seconds === undefined || same?.visit.endMs === visit.endMs) return undefined;
  const timeMs = timeOnSiteReachedMs(visit.timeMs, readGaps(visit.gaps), wholeMs(seconds));
  const earlier = stored.flatMap((old) => old.alerts.filter(isDwell));
  // The geofence worker raises it for an open visit that has yet to last long enough.
  const knownMs =
    visit.endMs < Infinity ? visit.endMs : Math.max(lastTimeMs, ...earlier.map((alert) => alert.timeMs));
  const model =
    [...earlier, ...alerts].find((alert) => isDwell(alert) && alert.timeMs === timeMs) ?? alerts[0];
  return model && timeMs <= knownMs
    ? alertIn(visit, { ...model, type: 'dwell', timeMs, reason: undefined })
    : undefined;
}

/** The alerts to add, and the stored ones that are superseded. Each of those is replaced by the nearest of its type. */
function changedAlerts({ found, stored }: Group, isLookBack: boolean): AlertRow[] {
  const obsolete = new Map(
    stored.flatMap(({ alerts }) => alerts.map((alert) => [ALERTS.id(alert), alert] as const)),
  );
  const added: AlertRow[] = [];
  for (const { fence, visit, alerts } of found) {
    for (const alert of alerts) {
      const old = obsolete.get(ALERTS.id(alert));
      obsolete.delete(ALERTS.id(alert));
      // An `initial` enter was told to no one. If the vehicle turns out to have driven in, it is raised again.
      if (old && !(old.type === 'enter' && old.initial && !alert.initial)) {
        alert.createdAtMs = old.createdAtMs;
        continue;
      }
      Object.assign(alert, { late: true, supersedes: '', createdAtMs: Date.now(), skipsFeeds: isLookBack });
      const isBreachUntold = alert.type === 'clear' && alerts[0].type === 'breach' && isTooOld(alerts[0]);
      alert.skipsRecipients = isLookBack || isBreachUntold || visit.endMs < fence.drawnAtMs;
      added.push(alert);
    }
  }
  const superseded = [...obsolete].filter(([, { type }]) => type !== 'speeding');
  for (const [id, old] of superseded) {
    const apartMs = ({ timeMs }: AlertRow): number => Math.abs(timeMs - old.timeMs);
    const [heir] = added
      .filter(({ type, supersedes }) => type === old.type && !supersedes)
      .sort((a, b) => apartMs(a) - apartMs(b));
    if (heir) heir.supersedes = id;
    // With no heir to tell of it, it is announced again as withdrawn.
    const isQuiet = isLookBack || heir !== undefined;
    Object.assign(old, { superseded: true, skipsFeeds: isQuiet, skipsRecipients: isQuiet });
  }
  return [...superseded.map(([, old]) => old), ...added];
}

function startOf({
  visit: { timeMs, latitude, longitude, initial, cause },
  alerts,
}: Episode): StayChange['visit'] {
  return {
    timeMs,
    latitude,
    longitude,
    initial,
    cause,
    hasDwelt: alerts.some(({ type }) => type === 'dwell'),
  };
}

function isTooOld({ createdAtMs, timeMs }: AlertRow): boolean {
  return createdAtMs - timeMs > MAX_ALERT_AGE_MS;
}
