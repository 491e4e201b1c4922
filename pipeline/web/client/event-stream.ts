import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { ApiError, type Query, request } from './api.ts';

/** The server sends a heartbeat every 5 seconds. */
const MAX_SILENCE_MS = 15_000;
const RETRY_MS = 2000;

export interface StreamListener {
  /** Called on each connection, once nothing further can be missed. */
  onOpen(): Promise<void>;
  onEvent(event: EventSourceMessage): void;
}

/** Follows server-sent events across lost connections. EventSource could send the key only in the URL. */
export async function followEvents(
  path: string,
  query: Query,
  listener: StreamListener,
  stopping: AbortSignal,
): Promise<void> {
  let headers: Record<string, string> = {};
  const onEvent = (event: EventSourceMessage): void => {
    if (event.id) headers = { 'last-event-id': event.id };
    listener.onEvent(event);
  };
  while (!stopping.aborted) {
    const attempt = new AbortController();
    let heardAtMs = Date.now();
    const watchdog = setInterval(() => Date.now() - heardAtMs > MAX_SILENCE_MS && attempt.abort(), RETRY_MS);
    try {
      const signal = AbortSignal.any([stopping, attempt.signal]);
      const { body } = await request(path, { query, headers, signal });
      void listener.onOpen();
      const parser = createParser({ onEvent });
      const write = (text: string): void => {
        heardAtMs = Date.now();
        parser.feed(text);
      };
      await body?.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write }));
    } catch (error) {
      // A server with other data does not know the place.
      if (error instanceof ApiError && error.status === 400) headers = {};
    }
    clearInterval(watchdog);
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}
