import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { type Connection, FencelineError, pause } from './connection.ts';

/** The server sends a heartbeat every 5 seconds. */
const MAX_SILENCE_MS = 15_000;
const RETRY_MS = 1000;

export interface StreamOptions {
  /** Ends the stream. So does leaving the loop. */
  signal?: AbortSignal;
  /** Resumes after this event. */
  lastEventId?: string;
  /** Called with an event's id once the loop has handled it. Save it to resume after a restart. */
  onHandled?(eventId: string): void | Promise<void>;
  /** Called on each connection, once nothing further can be missed. */
  onOpen?(): void;
  /** Some events were too old to resume from. The lists have them. */
  onGap?(): void;
}

/** Follows server-sent events across lost connections. A browser's EventSource could send the key only in the URL. */
export async function* followEvents<Item>(
  connection: Connection,
  path: string,
  query: object | undefined,
  { signal, lastEventId, onHandled, onOpen, onGap }: StreamOptions = {},
): AsyncGenerator<Item> {
  let place = lastEventId;
  let hasOpened = false;
  while (!signal?.aborted) {
    const attempt = new AbortController();
    const abort = (): void => attempt.abort();
    signal?.addEventListener('abort', abort);
    /** Only the wait for the server is timed, and not what the loop does with an event. */
    const unlessSilent = <Result>(waiting: Promise<Result>): Promise<Result> => {
      const timer = setTimeout(abort, MAX_SILENCE_MS);
      return waiting.finally(() => clearTimeout(timer));
    };
    try {
      const headers = { accept: 'text/event-stream', ...(place && { 'last-event-id': place }) };
      const call = { query, headers, signal: attempt.signal, isRepeatable: false };
      const { body } = await unlessSilent(connection.fetch('GET', path, undefined, call));
      hasOpened = true;
      onOpen?.();
      const events: EventSourceMessage[] = [];
      const parser = createParser({ onEvent: (event) => events.push(event) });
      const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
      for (;;) {
        const text = (await (reader && unlessSilent(reader.read()).catch(() => undefined)))?.value;
        if (text === undefined) break;
        parser.feed(text);
        for (const { event, id, data } of events.splice(0)) {
          if (event === 'gap') onGap?.();
          if (!event) yield JSON.parse(data);
          if (!id) continue;
          place = id;
          await onHandled?.(id);
        }
      }
    } catch (error) {
      if (!(error instanceof FencelineError)) throw error;
      if (place && error.problem.field === 'Last-Event-ID') {
        // A server with other data does not know the place.
        place = undefined;
        onGap?.();
      } else if (!signal?.aborted && !isPassing(error, hasOpened)) throw error;
    } finally {
      signal?.removeEventListener('abort', abort);
      abort();
    }
    await pause(RETRY_MS, signal);
  }
}

function isPassing({ status }: FencelineError, hasOpened: boolean): boolean {
  return status === 429 || status >= 500 || (status === 0 && hasOpened);
}
