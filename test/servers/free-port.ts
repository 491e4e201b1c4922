import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

// Below the range that the system gives to outgoing connections, one of which could otherwise take the
// port while its server is down.
const LOWEST_PORT = 20_000;
const HIGHEST_PORT = 32_000;

export const LOOPBACK = '127.0.0.1';

export async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(LOWEST_PORT, HIGHEST_PORT);
    const server = createServer().listen(port, LOOPBACK);
    try {
      await once(server, 'listening');
      await once(server.close(), 'close');
      return port;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
    }
  }
}
