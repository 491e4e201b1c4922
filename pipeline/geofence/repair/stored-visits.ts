import { NO_OWNER } from '../../../schemas/keys.ts';
import { ALERTS, type AlertRow } from '../../../schemas/records/alert.ts';
import { POSITIONS } from '../../../schemas/records/position.ts';
import { closesVisit, opensVisit, VISITS, type VisitRow } from '../../../schemas/records/visit.ts';
import { ALERT_TYPES } from '../../../schemas/rules.ts';
import type { LiveFence } from '../../fences/live-fence.ts';
import { scanHistory } from '../../history/scan-history.ts';
import type { History, Query } from '../../ports/history.ts';
import type { Era } from './era.ts';
import { alertRowOf, MAX_CAUSE, visitRowOf } from './stored-rows.ts';

/** A visit has at most one alert of each of these types. */
const SINGLE_TYPES = ALERT_TYPES.filter((type) => opensVisit(type) || closesVisit(type) || type === 'dwell');

/** A visit with its alerts. */
export interface Episode {
  fence: LiveFence;
  visit: VisitRow;
  alerts: AlertRow[];
}

export interface StoredEpisode extends Episode {
  /** An edit or a handover has decided it up to this time, which may be infinite. Repair leaves that part alone. */
  settledUntilMs?: number;
}

/** Whose visits are wanted, and to which fences. */
export interface Subject {
  vehicleId: string;
  fenceId?: string;
  /** Undefined for a fence that is gone, or that is not wanted. */
  fenceOf(owner: string, id: string): LiveFence | undefined;
  isOwn(owner: string): boolean;
  era?: Era;
}

/** The stored visits of one vehicle that overlap the times read so far. */
export class StoredVisits {
  readonly #history: History;
  readonly #subject: Subject;
  readonly #byId = new Map<string, StoredEpisode>();

  constructor(history: History, subject: Subject) {
    this.#history = history;
    this.#subject = subject;
  }

  get all(): StoredEpisode[] {
    return [...this.#byId.values()].filter((episode) => !this.#isOfOtherEra(episode));
  }

  /** Both times are included, and so is a visit that ends at the first. */
  async read(fromMs: number, toMs: number): Promise<void> {
    const { vehicleId, fenceId, fenceOf } = this.#subject;
    const query: Query = { vehicleId, fenceId, fromMs: fromMs - 1, toMs: toMs + 1, limit: Infinity };
    const visits = await scanHistory(this.#history, VISITS, query);
    if (visits.length === 0) return;
    const alerts = await scanHistory(this.#history, ALERTS, {
      ...query,
      types: [...SINGLE_TYPES, 'speeding'],
    });
    for (const visit of visits) {
      const fence = fenceOf(visit.fenceOwner ?? NO_OWNER, visit.fenceId);
      if (!fence || this.#byId.has(visit.id)) continue;
      const row = visitRowOf(visit, fence);
      this.#byId.set(visit.id, { fence, visit: row, alerts: [] });
      if (row.timeMs >= fromMs && row.endMs <= toMs) continue;
      const span = { fromMs: row.timeMs, toMs: row.endMs + 1, fenceId: fence.id, types: SINGLE_TYPES };
      alerts.push(...(await scanHistory(this.#history, ALERTS, { ...query, ...span })));
    }
    for (const alert of alerts) {
      const episode = this.#byId.get(alert.visitId ?? '');
      if (episode && !episode.alerts.some((other) => ALERTS.id(other) === alert.id))
        episode.alerts.push(alertRowOf(alert, episode.visit));
    }
    for (const { id } of visits) {
      const episode = this.#byId.get(id);
      if (!episode) continue;
      episode.settledUntilMs = (await this.#wasEndedBySign(episode))
        ? Infinity
        : this.#settledUntilMs(episode);
    }
  }

  /** A sign of life is not stored, so a rerun cannot find what it did. */
  async #wasEndedBySign({ visit: { vehicleId, reason, endMs } }: Episode): Promise<boolean> {
    if (reason !== 'unmatched') return false;
    const query = { vehicleId, fromMs: endMs, toMs: endMs + 1, limit: 1 };
    return (await scanHistory(this.#history, POSITIONS, query)).length === 0;
  }

  /** An edit's alerts are dated at or after the last position before it, so their visits can reach into another era. */
  #isOfOtherEra({ fence, visit, alerts }: Episode): boolean {
    const { era } = this.#subject;
    if (!era || fence.drawnAtMs > era.judgedAtMs) return false;
    if (visit.reason === 'reshaped' && visit.timeMs < era.fromMs && !this.#isEndedLater(alerts)) return true;
    const opening = alerts.find(({ type }) => opensVisit(type));
    return visit.cause > 0 && opening !== undefined && opening.createdAtMs >= era.endedAtMs;
  }

  #isEndedLater(alerts: AlertRow[]): boolean {
    const { endedAtMs = Infinity } = this.#subject.era ?? {};
    return alerts.some(({ type, createdAtMs }) => closesVisit(type) && createdAtMs >= endedAtMs);
  }

  #settledUntilMs({ fence, visit, alerts }: Episode): number | undefined {
    const { era, isOwn } = this.#subject;
    const isAsDrawnThen = era !== undefined && fence.drawnAtMs <= era.judgedAtMs;
    const isReshapedLater = isAsDrawnThen && visit.reason === 'reshaped' && this.#isEndedLater(alerts);
    const wasEndedByEdit = ![undefined, 'disarmed', 'unmatched'].includes(visit.reason) && !isReshapedLater;
    if (wasEndedByEdit || visit.cause === MAX_CAUSE || !isOwn(visit.profile.owner)) return Infinity;
    if (isAsDrawnThen) return undefined;
    // These were raised by a drawing of the fence that is not at hand.
    const earlier = alerts.filter(({ createdAtMs }) => createdAtMs < fence.drawnAtMs);
    if (earlier.length === 0) return undefined;
    return visit.endMs <= fence.drawnAtMs || earlier.some(({ type }) => closesVisit(type))
      ? Infinity
      : fence.drawnAtMs;
  }
}
