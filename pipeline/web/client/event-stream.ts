import { pause } from '../../client/connection.ts';
import { followEvents, type StreamOptions } from '../../client/events.ts';
import { connection, explain, type Query } from './api.ts';

const RETRY_MS = 2000;

/** Follows a stream for as long as the page wants it, whatever goes wrong. */
export async function followStream<Item>(
  path: string,
  query: Query,
  onItem: (item: Item) => void,
  options: StreamOptions & { signal: AbortSignal },
): Promise<void> {
  const read = async (): Promise<void> => {
    for await (const item of followEvents<Item>(connection, `/v1/${path}`, query, options)) onItem(item);
  };
  while (!options.signal.aborted) {
    await read()
      .catch(explain)
      .catch(() => pause(RETRY_MS, options.signal));
  }
}
