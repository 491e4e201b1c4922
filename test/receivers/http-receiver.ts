import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import { text } from 'node:stream/consumers';
import { freePort, LOOPBACK } from '../servers/free-port.ts';

export interface Received {
  path: string;
  headers: IncomingHttpHeaders;
  body: string;
  atMs: number;
}

export type Answer = { status: number; headers?: Record<string, string>; body?: string } | 'hang' | 'reset';

export interface HttpReceiver {
  readonly url: string;
  /** Every request, whatever its answer. */
  readonly requests: Received[];
  /** Replace it to make the receiver misbehave. */
  answer: (request: Received) => Answer | Promise<Answer>;
  /** Connections are refused until `start`, which listens on the same port. */
  stop(): Promise<void>;
  start(): Promise<void>;
}

export async function startHttpReceiver(answer: HttpReceiver['answer']): Promise<HttpReceiver> {
  const port = await freePort();
  const server = createServer(async (incoming, response) => {
    const body = await text(incoming).catch(() => undefined);
    if (body === undefined) return;
    const request = { path: incoming.url ?? '', headers: incoming.headers, body, atMs: Date.now() };
    receiver.requests.push(request);
    const reply = await receiver.answer(request);
    if (reply === 'reset') incoming.socket.destroy();
    else if (reply !== 'hang') response.writeHead(reply.status, reply.headers).end(reply.body);
  });
  const receiver: HttpReceiver = {
    url: `http://${LOOPBACK}:${port}`,
    requests: [],
    answer,
    async start() {
      await once(server.listen(port, LOOPBACK), 'listening');
    },
    async stop() {
      if (!server.listening) return;
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
  await receiver.start();
  return receiver;
}
