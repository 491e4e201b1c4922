import type { Fence } from '../../schemas/fence.ts';
import type { Row } from '../../schemas/records/columns.ts';
import type { RecordType } from '../../schemas/records/record.ts';
import type { Area } from '../geo/box.ts';
import type { FenceSum, SpanColumns } from '../history/span-columns.ts';
import type { AttributeFilter } from '../search/attribute-match.ts';
import type { Erasure } from '../stream/signals.ts';
import type { Confirm } from '../stream/topology.ts';

/** Everything that has happened, searchable: SQLite when embedded, Elasticsearch on a cluster. */
export interface History {
  /**
   * Stores packed blocks of a record, and the rows that they imply, such as the visits of alerts. A row that is
   * already stored changes nothing, unless it has a higher revision. A removal leaves nothing behind, so write
   * a record's rows in order. Resolves to what the store refuses for good; a passing fault rejects instead.
   * A store that several workers share calls `confirm` so that a replaced worker cannot undo an erasure.
   */
  write(record: RecordType, blocks: readonly Uint8Array[], confirm?: Confirm): Promise<Refused[]>;
  /** Sorts by time. Rows with one time go by vehicle and then by the record's `order`, if it has one. */
  search<Item>(record: RecordType<Row, Item>, query: Query): Promise<Shortlist<Item>>;
  /**
   * Finds visits, trips or stops as `search` does, in a form that is quick to add up. Each part starts later than all
   * of the part before it, or at the same time as its latest.
   */
  spans(record: RecordType, query: SpanQuery): AsyncIterable<SpanColumns>;
  /**
   * Present where reading each visit is slow. It finds the visits that `spans` does, with their fences and in no order.
   * But it adds up by fence those that count whole: they are over, have no gaps, and lie within the query's times.
   */
  visitsByFence?(query: FenceSumQuery): AsyncIterable<SpanColumns | FenceSum[]>;
  count(owner: string | undefined): Promise<Counts>;
  erase(records: readonly RecordType[], erasure: Erasure, confirm?: Confirm): Promise<void>;
  /** Retention, for every record. It may keep what shares a day or an index with newer data. Open spans stay. */
  dropBefore(timeMs: number): Promise<void>;
  /** Makes all that was written visible to `search` and `count`. */
  refresh(): Promise<void>;

  /** Present where dashboards read the history: the latest of each fence and order, for them to draw. */
  readonly mirror?: Mirror;
}

/** A filter is ignored if the record has no column for it. */
export interface Filters {
  /** Undefined matches every owner. */
  owner?: string;
  /** One vehicle, or any of several. */
  vehicleId?: string | readonly string[];
  /** The vehicle had all of these at the time. */
  tags?: readonly string[];
  /** Included. A span matches if any part of it lies between the two times. */
  fromMs?: number;
  /** Not included. */
  toMs?: number;
  /** The store may also return what lies outside the area or lacks the attributes, so the caller checks both. */
  area?: Area;
  attributes?: AttributeFilter;
  fenceId?: string;
  types?: readonly string[];
  /** Only the spans that are still open, or only those that are over. */
  open?: boolean;
  /** Alerts that are superseded match only if this is set. */
  superseded?: boolean;
}

export interface Query extends Filters {
  /** Continues past the match with this key. */
  after?: SortKey;
  descending?: boolean;
  limit: number;
}

export interface SpanQuery extends Filters {
  withFences?: boolean;
  /** The field of a trip or a stop to give as `totals`. */
  total?: 'distanceMeters' | 'idleSeconds';
  /** How many rows a part should have at most. It is only a guide, and each store has its own default. */
  partSize?: number;
}

export interface FenceSumQuery extends Omit<SpanQuery, 'area' | 'withFences' | 'total'> {
  /** A shorter visit is in no sum. It may still be in the columns. */
  minSeconds?: number;
}

/** A match's place in the order. It is unique and never changes, so a cursor stays good while writes go on. */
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
  item: { vehicleId?: string; owner?: string };
  reason: string;
}

export interface Mirror {
  /** A missing `fence` removes it. */
  writeFences(changes: readonly { owner: string; id: string; fence?: Fence }[]): Promise<void>;
  /** Takes the changes that the assignments topic holds, parsed and in order. */
  writeOrders(changes: readonly Record<string, unknown>[]): Promise<void>;
}
