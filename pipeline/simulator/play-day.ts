import type { Alert } from '../../schemas/alert.ts';
import type { Position } from '../../schemas/position.ts';
import { DAY_FENCES, type Tracker } from './noisy-day.ts';

/** A server with no data yet. */
export interface DayServer {
  post(path: string, body: unknown): Promise<unknown>;
  /** Waits until its lag is 0. */
  settle(): Promise<unknown>;
  /** Every page of a list. */
  all(path: string): Promise<Alert[]>;
  /** Moves its clock, once it has judged all that it has. Without this, the day is sent as fast as it is accepted. */
  setClock?(timeMs: number): Promise<void>;
}

export interface DaySettings {
  fence: { marginMeters?: number; confirmSeconds?: number };
  sendsAccuracy: boolean;
}

export const DAY_SETTINGS = {
  bare: { fence: { marginMeters: 0 }, sendsAccuracy: false },
  noWait: { fence: { confirmSeconds: 0 }, sendsAccuracy: true },
  defaults: { fence: {}, sendsAccuracy: true },
} satisfies Record<string, DaySettings>;

/** Sends each tracker's positions in order, and returns the alerts, with those that were superseded. */
export async function playDay(
  server: DayServer,
  trackers: readonly Pick<Tracker, 'sent'>[],
  { fence, sendsAccuracy }: DaySettings,
): Promise<Alert[]> {
  await server.post(
    '/v1/fences',
    DAY_FENCES.map((drawn) => ({ ...drawn, ...fence })),
  );
  // By time of arrival, the requests. Trackers share a request, as if through a gateway.
  const requestsAt = new Map<number, Position[][]>();
  for (const { sent } of trackers) {
    let [lastAtMs, number] = [Number.NaN, 0];
    for (const { position, startsRequest, ...arrival } of sent) {
      const atMs = server.setClock ? arrival.atMs : 0;
      if (atMs !== lastAtMs) [lastAtMs, number] = [atMs, 0];
      else if (startsRequest) number++;
      const requests = requestsAt.get(atMs) ?? [];
      requestsAt.set(atMs, requests);
      requests[number] ??= [];
      requests[number].push(sendsAccuracy ? position : { ...position, accuracy: undefined });
    }
  }
  for (const [atMs, requests] of [...requestsAt].sort(([a], [b]) => a - b)) {
    await server.setClock?.(atMs);
    for (const positions of requests) await server.post('/v1/positions', positions);
  }
  await server.settle();
  return server.all('/v1/alerts?superseded=true');
}
