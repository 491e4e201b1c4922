import { ALERT_TYPES, type Alert, type Visit } from '../../../../schemas/alert.ts';
import type { StoredPosition } from '../../../../schemas/position.ts';
import type { Rejection } from '../../../../schemas/rejection.ts';
import type {
  AlertQuery,
  Counts,
  PositionQuery,
  Query,
  Shortlist,
  VisitQuery,
} from '../../../ports/history.ts';
import { unpackAlerts } from '../../../stream/blocks/alert-block.ts';
import { closesVisit, opensVisit } from '../../../stream/blocks/alert-view.ts';
import { unpackPositions } from '../../../stream/blocks/position-block.ts';
import type { Erasure } from '../../../stream/signals.ts';
import { alertView, eachAlert, fillVisit, visitView } from './alert-rows.ts';
import { alertFilter, positionFilter, visitFilter } from './filters.ts';
import { ALERTS, LATE_RECEIPT, POSITIONS, TYPE, VISITS } from './layouts.ts';
import { UNKNOWN } from './names.ts';
import { OpenVisits } from './open-visits.ts';
import { eachPosition, positionView } from './position-rows.ts';
import { addRejections, removeRejections, searchRejections } from './rejections.ts';
import { OWNER, Row, type RowSource } from './rows.ts';
import { Search } from './search.ts';
import { HistoryStorage } from './storage.ts';
import { Subjects } from './subjects.ts';
import { type OnRemoved, Table } from './table.ts';
import { Tally } from './tally.ts';

/** Keeps one step of retention, and so the write-ahead log, small. */
const SEGMENTS_PER_DROP = 8;

/** The whole history, worked on synchronously. It lives in a thread of its own: see embedded-history.ts. */
export class HistoryFile {
  readonly #storage: HistoryStorage;
  readonly #subjects: Subjects;
  readonly #tally: Tally;
  readonly #positions: Table;
  readonly #alerts: Table;
  readonly #closedVisits: Table;
  readonly #openVisits: OpenVisits;
  readonly #visit = new Row(VISITS.scales.length);

  constructor(file: string) {
    this.#storage = new HistoryStorage(file);
    this.#subjects = new Subjects(this.#storage);
    this.#tally = new Tally(this.#storage);
    const vehicleCount = this.#subjects.vehicles.count;
    this.#positions = new Table(this.#storage, POSITIONS, vehicleCount);
    this.#alerts = new Table(this.#storage, ALERTS, vehicleCount);
    this.#closedVisits = new Table(this.#storage, VISITS, vehicleCount);
    this.#openVisits = new OpenVisits(this.#storage);
  }

  writePositions(blocks: readonly Uint8Array[]): void {
    const take = (position: Row): void => {
      if (this.#positions.isFull) this.checkpoint();
      if (!this.#positions.add(position)) return;
      const counts = this.#tally.of(this.#subjects.owners.nameOf(position.values[OWNER]));
      counts.positions++;
      if (!Number.isNaN(position.values[LATE_RECEIPT])) counts.late++;
    };
    for (const block of blocks) eachPosition(unpackPositions(block), this.#subjects, take);
  }

  writeAlerts(blocks: readonly Uint8Array[]): void {
    const take = (alert: Row): void => {
      // Each closed visit has its alert, so that table never fills first.
      if (this.#alerts.isFull) this.checkpoint();
      if (!this.#alerts.add(alert)) return;
      this.#tally.of(this.#subjects.owners.nameOf(alert.values[OWNER])).alerts++;
      this.#followVisit(alert);
    };
    for (const block of blocks) eachAlert(unpackAlerts(block), this.#subjects, take);
  }

  writeRejections(rejections: readonly Rejection[]): void {
    this.#change((tally) => addRejections(this.#storage, tally, rejections));
  }

  /** Saves all at once: a stored alert is dropped when it comes again, so its visit must be stored with it. */
  checkpoint(): void {
    this.#storage.transaction(() => {
      const parts = [
        this.#subjects,
        this.#positions,
        this.#alerts,
        this.#closedVisits,
        this.#openVisits,
        this.#tally,
      ];
      for (const part of parts) part.save();
    });
  }

  erase(what: 'positions' | 'alerts', erasure: Erasure): void {
    const { vehicleId, owner } = erasure;
    const vehicle = this.#subjects.vehicles.find(vehicleId);
    if (what === 'positions') this.#change((tally) => removeRejections(this.#storage, tally, erasure));
    if (vehicle !== UNKNOWN) {
      const isErased = (source: RowSource, row: number): boolean =>
        owner === undefined || this.#subjects.ownerOf(source, row) === owner;
      this.checkpoint();
      if (what === 'alerts') this.#openVisits.erase(vehicle, isErased);
      this.#change((tally) => {
        for (const table of what === 'positions' ? [this.#positions] : [this.#alerts, this.#closedVisits]) {
          table.erase(vehicle, isErased, this.#uncount(table, tally));
        }
        this.#openVisits.save();
      });
      const any = { vehicleId, limit: 1 };
      const isLeft = [this.positions(any), this.alerts(any), this.visits(any)].some(
        ({ matches }) => matches.length > 0,
      );
      if (!isLeft) this.#subjects.vehicles.erase(vehicle);
      this.checkpoint();
    }
    this.#storage.emptyWriteAheadLog();
  }

  /** One step of retention, so that other calls get their turn. Says whether there may be more to do. */
  dropSomeBefore(timeMs: number): boolean {
    this.checkpoint();
    const hasDropped = this.#change((tally) => {
      removeRejections(this.#storage, tally, { toMs: timeMs });
      return [this.#positions, this.#alerts, this.#closedVisits].some((table) =>
        table.dropBefore(timeMs, SEGMENTS_PER_DROP, this.#uncount(table, tally)),
      );
    });
    return hasDropped || this.#storage.shrink();
  }

  positions(query: PositionQuery): Shortlist<StoredPosition> {
    const subjects = this.#subjects;
    const search = new Search(
      positionFilter(query, subjects),
      query,
      subjects.vehicles,
      positionView(subjects),
    );
    this.#positions.search(search);
    return search.finish();
  }

  alerts(query: AlertQuery): Shortlist<Alert> {
    const subjects = this.#subjects;
    const search = new Search(alertFilter(query, subjects), query, subjects.vehicles, alertView(subjects));
    this.#alerts.search(search);
    return search.finish();
  }

  visits(query: VisitQuery): Shortlist<Visit> {
    const subjects = this.#subjects;
    const search = new Search(visitFilter(query, subjects), query, subjects.vehicles, visitView(subjects));
    if (query.open !== true) this.#closedVisits.search(search);
    if (query.open !== false) this.#openVisits.search(search);
    return search.finish();
  }

  rejections(query: Query): Shortlist<Rejection> {
    return searchRejections(this.#storage, query);
  }

  count(owner: string | undefined): Counts {
    return this.#tally.total(owner);
  }

  /** Saves nothing: the log still has what came after the last checkpoint. */
  close(): void {
    this.#storage.close();
  }

  #followVisit(alert: Row): void {
    const type = ALERT_TYPES[alert.values[TYPE]];
    if (!opensVisit(type) && !closesVisit(type)) return;
    const visit = this.#visit;
    fillVisit(visit, alert);
    if (closesVisit(type)) this.#closedVisits.add(visit, this.#openVisits.close(visit));
    else if (!this.#openVisits.holds(visit) && !this.#closedVisits.holds(visit)) this.#openVisits.open(visit);
  }

  /** A transaction, and the changes to the counts that stand or fall with it. */
  #change<Result>(work: (tally: Tally) => Result): Result {
    const tally = new Tally(this.#storage);
    return this.#storage.transaction(() => {
      const result = work(tally);
      tally.save();
      return result;
    });
  }

  #uncount(table: Table, tally: Tally): OnRemoved {
    return (source, row) => {
      const counts = tally.of(this.#subjects.ownerOf(source, row));
      if (table === this.#alerts) counts.alerts--;
      // The journal may still hold the visit as it was while open.
      if (table === this.#closedVisits) this.#openVisits.forgetJournal();
      if (table !== this.#positions) return;
      counts.positions--;
      if (!Number.isNaN(source.value(row, LATE_RECEIPT))) counts.late--;
    };
  }
}
