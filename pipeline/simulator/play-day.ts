import type { Alert } from '../../schemas/alert.ts';
import type { Position } from '../../schemas/position.ts';
import { DAY_FENCES, type Tracker } from './noisy-day.ts';

/** A server with no data yet. */
interface DayServer {
  post(path: string, body: unknown): Promise<unknown>;
  /** Waits until its lag is 0. */
  settle(): Promise<unknown>;
  /** Every page of a list. */
  all(path: string): Promise<Alert[]>;
}

export interface DaySettings {
  fence: { marginMeters?: number; confirmSeconds?: number };
  sendsAccuracy: boolean;
}

export const DAY_SETTINGS = {
  bare: { fence: { marginMeters: 0 }, sendsAccuracy: false },
  defaults: { fence: {}, sendsAccuracy: true },
  confirmed: { fence: { confirmSeconds: 30 }, sendsAccuracy: true },
} satisfies Record<string, DaySettings>;

/** Sends each tracker's uploads in order, as fast as the server accepts them, and returns the alerts. */
export async function playDay(
  server: DayServer,
  trackers: readonly Pick<Tracker, 'uploads'>[],
  { fence, sendsAccuracy }: DaySettings,
): Promise<Alert[]> {
  await server.post(
    '/v1/fences',
    DAY_FENCES.map((drawn) => ({ ...drawn, ...fence })),
  );
  const asSent = (position: Position): Position =>
    sendsAccuracy ? position : { ...position, accuracy: undefined };
  for (let turn = 0; ; turn++) {
    const positions = trackers.flatMap(({ uploads }) => uploads[turn] ?? []);
    if (positions.length === 0) break;
    await server.post('/v1/positions', positions.map(asSent));
  }
  await server.settle();
  return server.all('/v1/alerts');
}
