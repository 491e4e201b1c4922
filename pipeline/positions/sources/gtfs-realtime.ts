import { randomUUID } from 'node:crypto';
import type { Settings } from '../../../schemas/settings.ts';
import { type Connection, connectedSinceMs } from '../connections.ts';
import type { FeedPosition } from '../gtfs-feed.ts';
import { receive, type Source } from '../source.ts';

const NAME = 'gtfs-realtime';

export const GTFS_REALTIME: Source<FeedPosition> = {
  backlog: [],
  name: NAME,
  listeningSinceMs: (context) => connectedSinceMs(context, NAME),
  read: (position, reader) => reader.add(position),
  trace: () => ({ origin: NAME, receivedAtMs: Date.now(), id: randomUUID() }),
};

export function gtfsRealtimeConnections({ gtfsRealtime }: Settings): Connection[] {
  if (!gtfsRealtime) return [];
  const open: Connection['open'] = async (context) => {
    const { FeedPoller } = await import('./gtfs-poller.ts');
    return new FeedPoller(context, gtfsRealtime, (positions) =>
      receive(context, GTFS_REALTIME, positions, { reading: { mapping: undefined } }),
    );
  };
  return [{ source: NAME, number: 1, open }];
}
