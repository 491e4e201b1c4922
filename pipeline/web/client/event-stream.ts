import { pause } from '../../client/connection.ts';
import { followEvents } from '../../client/events.ts';
import { connection, explain } from './api.ts';

const RETRY_MS = 2000;

/** Follows a stream for as long as the page is open, whatever goes wrong. */
export async function followStream<Item>(path: string, onItem: (item: Item) => void): Promise<never> {
  const read = async (): Promise<void> => {
    for await (const item of followEvents<Item>(connection, `/v1/${path}`, {})) onItem(item);
  };
  for (;;) {
    await read()
      .catch(explain)
      .catch(() => pause(RETRY_MS));
  }
}
