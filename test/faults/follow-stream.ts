import { setTimeout as sleep } from 'node:timers/promises';

const RECONNECT_MS = 200;

/** Reads a stream as a browser does: when it breaks, it goes on from the last event, on the next server. */
export function followStream(clients, path: string, firstEventId: string) {
  const ended = [];
  let stream: { events: unknown[]; ended: Promise<void>; close(): void } | undefined;
  let isClosed = false;
  void (async () => {
    for (let turn = 0; !isClosed; await sleep(RECONNECT_MS)) {
      const lastEventId = ended.findLast(({ id }) => id)?.id ?? firstEventId;
      stream = await clients[turn++ % clients.length].stream(path, lastEventId).catch(() => undefined);
      if (isClosed) stream?.close();
      await stream?.ended;
      for (const event of stream?.events ?? []) ended.push(event);
      stream = undefined;
    }
  })();
  return {
    items: () => [...ended, ...(stream?.events ?? [])].map(({ data }) => data),
    close() {
      isClosed = true;
      stream?.close();
    },
  };
}
