import type { Static } from 'typebox';
import type { StoredAlert } from '../../schemas/acknowledgement.ts';
import type { Alert, Visit } from '../../schemas/alert.ts';
import type { Delivery, DeliveryQuery } from '../../schemas/delivery.ts';
import type { Fence, Tether } from '../../schemas/fence.ts';
import type { DeletedFences, FenceDeletion, FenceFilter } from '../../schemas/fence-query.ts';
import type { AlertsQuery, HistoryQuery, PositionsQuery, VisitsQuery } from '../../schemas/history-query.ts';
import type { Key, KeyQuery, KeyRequest, ListedKey } from '../../schemas/key.ts';
import type { Link, LinkQuery, LinkRequest, NewLink } from '../../schemas/link.ts';
import type { LiveVehicle, VehicleQuery } from '../../schemas/live-vehicle.ts';
import type {
  Order,
  OrderAction,
  OrderChange,
  OrderFilter,
  OrderQuery,
  OrderRequest,
} from '../../schemas/order.ts';
import type { Position, Receipt, SignOfLifeMessage, StoredPosition } from '../../schemas/position.ts';
import type { PageQuery, TimeQuery } from '../../schemas/query.ts';
import type { Rejection } from '../../schemas/rejection.ts';
import type { TimeOnSite, TimeOnSiteQuery } from '../../schemas/report.ts';
import type { ReportSchedule, ReportScheduleRequest } from '../../schemas/report-schedule.ts';
import type { AlertType } from '../../schemas/rules.ts';
import type { Status } from '../../schemas/status.ts';
import type { Driving, DrivingQuery, Stop, Trip, TripsQuery } from '../../schemas/trip.ts';
import type { Registration, VehicleChange } from '../../schemas/vehicle.ts';
import { Connection, FencelineError } from './connection.ts';
import { followEvents, type StreamOptions } from './events.ts';
import { List } from './list.ts';

/** A route's query. One value can stand for a list of one, and an admin can name an `owner`. */
export type Query<Schema = object> = {
  [Name in keyof Schema]: NonNullable<Schema[Name]> extends (infer One)[]
    ? One | readonly One[]
    : Schema[Name];
} & { owner?: string; [named: `${'attr' | 'prop'}.${string}`]: string | number | boolean };

export type SentPosition =
  (Omit<Position, 'timestamp'> & { timestamp?: string | number | Date }) | SignOfLifeMessage;
export type SentFence =
  Partial<Fence> | Static<typeof Tether> | { type: 'Feature'; [field: string]: unknown };
type Saved<Item> = Item & { warnings?: string[] };

/** A typed client for the HTTP API. `request` and `fetch` reach any route that has no method here. */
export class Fenceline extends Connection {
  /** Resolves once they are durable. Those that were refused are in the receipt, even if that is all of them. */
  async sendPositions(positions: SentPosition | readonly SentPosition[] | string): Promise<Receipt> {
    try {
      return await this.request('POST', '/v1/positions', positions, { isRepeatable: true });
    } catch (error) {
      if (error instanceof FencelineError && 'rejected' in error.problem)
        return error.problem as unknown as Receipt;
      throw error;
    }
  }

  positions(query?: Query<PositionsQuery>): List<StoredPosition> {
    return new List(this, '/v1/positions', query);
  }

  rejected(query?: Query<HistoryQuery>): List<Rejection> {
    return new List(this, '/v1/rejected', query);
  }

  fences(query?: Query<FenceFilter & PageQuery>): List<Fence & { distanceMeters?: number }> {
    return new List(this, '/v1/fences', query);
  }

  fence(id: string, query?: Query): Promise<Fence> {
    return this.request('GET', pathOf('fences', id), undefined, { query });
  }

  saveFence(id: string, fence: SentFence, query?: Query): Promise<Saved<Fence>> {
    return this.request('PUT', pathOf('fences', id), fence, { query });
  }

  /** All are saved or none. */
  saveFences(fences: readonly SentFence[], query?: Query): Promise<Saved<{ items: Fence[] }>> {
    return this.request('POST', '/v1/fences', fences, { query });
  }

  deleteFence(id: string, query?: Query): Promise<void> {
    return this.request('DELETE', pathOf('fences', id), undefined, { query });
  }

  deleteFences(deletion: FenceDeletion, query?: Query<FenceFilter>): Promise<DeletedFences> {
    return this.request('POST', '/v1/fences/delete', deletion, { query });
  }

  lookBack(fenceId: string, range: TimeQuery, query?: Query): Promise<Required<TimeQuery>> {
    return this.request('POST', `${pathOf('fences', fenceId)}/look-back`, range, {
      query,
      isRepeatable: true,
    });
  }

  vehicles(query?: Query<VehicleQuery>): List<LiveVehicle> {
    return new List(this, '/v1/vehicles', query);
  }

  vehicle(id: string): Promise<LiveVehicle & Record<'visits' | 'breaches', Visit[] | null>> {
    return this.request('GET', pathOf('vehicles', id));
  }

  saveVehicle(id: string, change: VehicleChange): Promise<Registration> {
    return this.request('PUT', pathOf('vehicles', id), change);
  }

  eraseVehicle(id: string, query?: Query): Promise<void> {
    return this.request('DELETE', pathOf('vehicles', id), undefined, { query });
  }

  alerts(query?: Query<AlertsQuery>): List<StoredAlert> {
    return new List(this, '/v1/alerts', query);
  }

  alert(id: string): Promise<StoredAlert> {
    return this.request('GET', pathOf('alerts', id));
  }

  acknowledge(alertId: string, note?: string): Promise<StoredAlert> {
    return this.request('POST', `${pathOf('alerts', alertId)}/acknowledge`, { note }, { isRepeatable: true });
  }

  /** Alerts as they are raised. It reconnects by itself, and resumes where it was. */
  streamAlerts(
    query?: Query<{ vehicleId?: string; fenceId?: string; type?: AlertType[] }>,
    options?: StreamOptions,
  ): AsyncGenerator<Alert> {
    return followEvents(this, '/v1/alerts/stream', query, options);
  }

  deliveries(query?: Query<DeliveryQuery & PageQuery>): List<Delivery> {
    return new List(this, '/v1/deliveries', query);
  }

  visits(query?: Query<VisitsQuery>): List<Visit> {
    return new List(this, '/v1/visits', query);
  }

  trips(query?: Query<TripsQuery>): List<Trip> {
    return new List(this, '/v1/trips', query);
  }

  stops(query?: Query<TripsQuery>): List<Stop> {
    return new List(this, '/v1/stops', query);
  }

  timeOnSite(query?: Query<Omit<TimeOnSiteQuery, 'format'>>): List<TimeOnSite> {
    return new List(this, '/v1/reports/time-on-site', query);
  }

  driving(query?: Query<DrivingQuery>): List<Driving> {
    return new List(this, '/v1/reports/driving', query);
  }

  scheduleReport(id: string, schedule: ReportScheduleRequest, query?: Query): Promise<Saved<ReportSchedule>> {
    return this.request('PUT', pathOf('report-schedules', id), schedule, { query });
  }

  orders(query?: Query<OrderQuery>): List<Order> {
    return new List(this, '/v1/orders', query);
  }

  placeOrders(orders: readonly OrderRequest[], query?: Query): Promise<{ items: Order[] }> {
    const isRepeatable = orders.every(({ orderId }) => orderId !== undefined);
    return this.request('POST', '/v1/orders', orders, { query, isRepeatable });
  }

  answerOrder(id: string, action: OrderAction, vehicleId?: string, query?: Query): Promise<Order> {
    return this.request('POST', `${pathOf('orders', id)}/${action}`, { vehicleId }, { query });
  }

  streamOrders(query?: Query<OrderFilter>, options?: StreamOptions): AsyncGenerator<OrderChange> {
    return followEvents(this, '/v1/orders/stream', query, options);
  }

  keys(query?: Query<KeyQuery>): List<ListedKey> {
    return new List(this, '/v1/keys', query);
  }

  /** `key` is shown this once. */
  createKey(request: KeyRequest): Promise<Key & { key: string }> {
    return this.request('POST', '/v1/keys', request, { isRepeatable: false });
  }

  revokeKey(id: string): Promise<void> {
    return this.request('DELETE', pathOf('keys', id));
  }

  links(query?: Query<LinkQuery>): List<Link> {
    return new List(this, '/v1/links', query);
  }

  /** `url` is the customer's page: under the server's public URL, or else this client's. It is shown this once. */
  async createLink(request: LinkRequest, query?: Query): Promise<NewLink & { url: string }> {
    const link = await this.request<NewLink>('POST', '/v1/links', request, { query });
    return { ...link, url: link.url ?? this.url + link.path };
  }

  revokeLink(id: string): Promise<void> {
    return this.request('DELETE', pathOf('links', id));
  }

  status(): Promise<Status> {
    return this.request('GET', '/v1/status');
  }
}

function pathOf(list: string, id: string): string {
  return `/v1/${list}/${encodeURIComponent(id)}`;
}
