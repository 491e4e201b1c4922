import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort, ServerProcess } from './server-process.ts';
import { type RequestBatch, respReplyLength, sendLanes, toLanes } from './sockets.ts';
import type { Fix } from './tracks.ts';
import type { BenchFence } from './workloads.ts';

export type Command = (string | number)[];

export interface Tile38Event {
  detect: 'enter' | 'exit';
  hook: string;
  id: string;
  object: { coordinates: [number, number] };
}

const END_MARK = 'end-of-the-run';
/** Tile38 is ready once it has printed both of these, in either order. */
const READY_TEXTS = ['AOF loaded', 'Ready to accept'];

/** A Tile38 server with its default settings, under which it syncs its log once a second. */
export class Tile38 {
  readonly port: number;
  readonly process: ServerProcess;

  private constructor(port: number, process: ServerProcess) {
    this.port = port;
    this.process = process;
  }

  static async use<Result>(binary: string, work: (server: Tile38) => Promise<Result>): Promise<Result> {
    const folder = mkdtempSync(join(tmpdir(), 'tile38-bench-'));
    const port = await freePort();
    const args = ['-h', '127.0.0.1', '-p', String(port), '-d', folder];
    const server = new Tile38(port, new ServerProcess(binary, args, READY_TEXTS, process.env));
    try {
      await server.process.ready;
      return await work(server);
    } finally {
      await server.process.stop('SIGKILL');
      rmSync(folder, { recursive: true });
    }
  }

  send(lanes: readonly RequestBatch[][]): Promise<void> {
    return sendLanes(this.port, lanes, respReplyLength);
  }

  run(commands: readonly Command[]): Promise<void> {
    return this.send(toLanes(commands, { lanes: 1, batchSize: 1000 }, () => 0, pipelined));
  }

  /** Without `DETECT`, Tile38 would test every fence on every write. */
  addFences(fences: readonly BenchFence[]): Promise<void> {
    const detect = ['FENCE', 'DETECT', 'enter,exit'];
    return this.run(
      fences.map(({ id, geometry, radiusMeters = 0, vehicles }): Command => {
        if (geometry.type !== 'Point')
          return ['SETCHAN', id, 'WITHIN', 'fleet', ...detect, 'OBJECT', JSON.stringify(geometry)];
        const [longitude, latitude] = geometry.coordinates;
        const match = vehicles ? ['MATCH', vehicles[0]] : [];
        return [
          'SETCHAN',
          id,
          'NEARBY',
          'fleet',
          ...match,
          ...detect,
          'POINT',
          latitude,
          longitude,
          radiusMeters,
        ];
      }),
    );
  }

  /** `drain` resolves once every event so far has arrived. Parsing them is left for after the clock has stopped. */
  async subscribe(): Promise<{ drain(): Promise<void>; events(): Tile38Event[] }> {
    const socket = connect(this.port, '127.0.0.1').on('error', () => {});
    socket.write(pipelined([['PSUBSCRIBE', '*']]).bytes);
    await once(socket, 'data');
    const chunks: Buffer[] = [];
    socket.on('data', (chunk: Buffer) => chunks.push(chunk));
    return {
      drain: async (): Promise<void> => {
        await this.run([['PUBLISH', 'mark', END_MARK]]);
        while (!Buffer.concat(chunks.slice(-2)).includes(END_MARK)) await once(socket, 'data');
        socket.destroy();
      },
      events: (): Tile38Event[] =>
        Buffer.concat(chunks)
          .toString()
          .split('\r\n')
          .flatMap((line) => (line.startsWith('{') ? [JSON.parse(line)] : [])),
    };
  }
}

export function setCommand({ vehicle, latitude, longitude }: Fix, ...fields: Command): Command {
  return ['SET', 'fleet', `v${vehicle}`, ...fields, 'POINT', latitude, longitude];
}

/** Each vehicle's positions stay on one connection. */
export function setLanes(fixes: readonly Fix[], lanes: number): RequestBatch[][] {
  return toLanes(
    fixes,
    { lanes, batchSize: 1000 },
    (fix) => fix.vehicle,
    (part) => pipelined(part.map((fix) => setCommand(fix))),
  );
}

export function pipelined(commands: readonly Command[]): RequestBatch {
  const texts = commands.map(
    (parts) =>
      `*${parts.length}\r\n${parts.map((part) => `$${String(part).length}\r\n${part}\r\n`).join('')}`,
  );
  return { bytes: Buffer.from(texts.join('')), replyCount: commands.length };
}
