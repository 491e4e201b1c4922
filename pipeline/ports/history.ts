import type { Alert, AlertType, Visit } from '../../schemas/alert.ts';
import type { Fence } from '../../schemas/fence.ts';
import type { StoredPosition } from '../../schemas/position.ts';
import type { Rejection } from '../../schemas/rejection.ts';
import type { Area } from '../geo/box.ts';
import type { Erasure } from '../stream/signals.ts';

/**
 * Everything that has happened, searchable: SQLite when embedded, Elasticsearch on a cluster.
 * Writing something again changes nothing: the first copy stays.
 */
export interface History {
  /** Takes packed blocks. Resolves to what the store refuses for good; a passing fault rejects instead. */
  writePositions(blocks: readonly Uint8Array[]): Promise<Refused[]>;
  /** Also keeps the visits that the alerts open and close. A closed visit is never opened again. */
  writeAlerts(blocks: readonly Uint8Array[]): Promise<Refused[]>;
  writeRejections(rejections: readonly Rejection[]): Promise<void>;
  /** `positions` takes the vehicle's rejected inputs with it, and `alerts` its visits. */
  erase(what: 'positions' | 'alerts', erasure: Erasure): Promise<void>;
  /** Retention: may keep what shares a day or an index with newer data. Open visits stay. */
  dropBefore(timeMs: number): Promise<void>;
  /** Makes all that was written visible to the calls below. */
  refresh(): Promise<void>;

  /** By time, vehicle, then `tie`. */
  positions(query: PositionQuery): Promise<Shortlist<StoredPosition>>;
  /** By time, vehicle, then `sequence`. */
  alerts(query: AlertQuery): Promise<Shortlist<Alert>>;
  /** By start. The time range selects visits that overlap it; an open one has no end. */
  visits(query: VisitQuery): Promise<Shortlist<Visit>>;
  /** By time of receipt. */
  rejections(query: Query): Promise<Shortlist<Rejection>>;
  count(owner: string | undefined): Promise<Counts>;

  /** Present where dashboards read the history: the latest of each fence and order, for them to draw. */
  readonly mirror?: Mirror;
}

export interface Query {
  /** Undefined matches every owner. */
  owner?: string;
  vehicleId?: string;
  /** Included. */
  fromMs?: number;
  /** Not included. */
  toMs?: number;
  /** Continues past the match with this key. */
  after?: SortKey;
  descending?: boolean;
  limit: number;
}

/** The store applies these two loosely: it may return what lies outside them, and the caller decides. */
export interface PositionQuery extends Query {
  area?: Area;
  /** Top-level attributes, and their values as text. */
  attributes?: ReadonlyMap<string, string>;
}

export interface AlertQuery extends Query {
  area?: Area;
  fenceId?: string;
  types?: readonly AlertType[];
}

export interface VisitQuery extends Query {
  area?: Area;
  fenceId?: string;
  type?: Visit['type'];
  open?: boolean;
}

/** Unique to its match and never changing, so a cursor holds while writes go on. It comes back from users. */
export type SortKey = (string | number)[];

export interface Shortlist<Item> {
  /** Fewer than the limit only if there are no more. */
  matches: { item: Item; key: SortKey }[];
  /** How the store went about it, for `explain`. */
  plan: Record<string, unknown>;
}

export interface Counts {
  positions: number;
  late: number;
  alerts: number;
  rejected: number;
}

export interface Refused {
  /** Stays the same when the same thing is refused again. */
  id: string;
  item: StoredPosition | Alert | Visit;
  reason: string;
}

export interface Mirror {
  /** A missing `fence` removes it. */
  writeFences(changes: readonly { owner: string; id: string; fence?: Fence }[]): Promise<void>;
  /** Takes the changes that the assignments topic holds, parsed and in order. */
  writeOrders(changes: readonly Record<string, unknown>[]): Promise<void>;
}
