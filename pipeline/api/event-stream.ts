import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Refusal } from '../../schemas/refusal.ts';
import { keyRefusal } from '../access/key-expiry.ts';
import type { Stop } from '../ports/log.ts';

const HEARTBEAT_MS = 5000;
/** A reader that takes nothing for this long is cut off. It can resume from the last event that it got. */
const MAX_STALL_MS = 10_000;
const MAX_BUFFERED_BYTES = 1024 * 1024;
const MAX_STREAMS_PER_OWNER = 1000;

interface EventLabels {
  id?: string;
  event?: string;
}

export interface EventStream {
  /** Returns a promise when the reader is behind: wait for it before sending more. */
  send(data: unknown, labels?: EventLabels): void | Promise<void>;
  /** The reader then connects again, and resumes. */
  end(): void;
}

const openStreams = new Map<ServerResponse, { server: unknown; owner: string | undefined }>();

/** Answers with server-sent events until the reader leaves. If `start` rejects, the answer is that error. */
export async function sendEvents(
  request: FastifyRequest,
  reply: FastifyReply,
  start: (stream: EventStream) => Promise<Stop>,
): Promise<void> {
  const response = reply.raw;
  const { owner } = request.access;
  if ([...openStreams.values()].filter((open) => open.owner === owner).length >= MAX_STREAMS_PER_OWNER) {
    throw new Refusal('busy', `An owner may have ${MAX_STREAMS_PER_OWNER} streams open. Close one.`);
  }
  const begin = (): void => {
    if (response.headersSent) return;
    reply.hijack();
    response.writeHead(200, {
      ...(reply.getHeaders() as OutgoingHttpHeaders),
      'content-type': 'text/event-stream; charset=utf-8',
      'cache-control': 'no-store',
      'x-accel-buffering': 'no',
    });
    response.write('retry: 1000\n\n');
  };
  let checkedAtMs = Date.now();
  const write = (text: string): void | Promise<void> => {
    begin();
    if (response.writableEnded || response.destroyed) return;
    if (Date.now() > checkedAtMs && !request.isStillAllowed())
      return void response.end(
        eventText({ detail: keyRefusal(request.access).message }, { event: 'refused' }),
      );
    checkedAtMs = Date.now();
    response.write(text);
    if (response.writableLength > MAX_BUFFERED_BYTES) return drain(response);
  };
  const stop = await start({
    end: () => void response.end(),
    send: (data, labels) => write(eventText(data, labels)),
  });
  begin();
  const heartbeat = setInterval(() => write(':\n\n'), HEARTBEAT_MS);
  const finish = (): void => {
    clearInterval(heartbeat);
    openStreams.delete(response);
    stop().catch(() => {});
  };
  openStreams.set(response, { server: request.server.server, owner });
  if (response.closed) finish();
  else response.once('close', finish);
}

/** Ends a server's event streams. They never end by themselves, and would keep the server from closing. */
export function endEventStreams(server: unknown): void {
  for (const [response, open] of openStreams)
    if (open.server === server) response.end().socket?.destroySoon();
}

export function lastEventIdOf(request: FastifyRequest): string | undefined {
  return request.headers['last-event-id'] as string | undefined;
}

function eventText(data: unknown, { id, event }: EventLabels = {}): string {
  return `${event ? `event: ${event}\n` : ''}${id ? `id: ${id}\n` : ''}data: ${JSON.stringify(data)}\n\n`;
}

function drain(response: ServerResponse): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => response.destroy(), MAX_STALL_MS);
    const done = (): void => {
      clearTimeout(timer);
      response.off('drain', done).off('close', done);
      resolve();
    };
    response.on('drain', done).on('close', done);
  });
}
