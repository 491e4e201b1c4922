import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ApiClient } from '../pipeline/cli/api-client.ts';
import type { Page } from '../schemas/query.ts';
import type { Status } from '../schemas/status.ts';
import { freePort, ServerProcess } from './server-process.ts';
import { httpReplyLength, inParts, type RequestBatch, sendLanes, toLanes } from './sockets.ts';
import { type Fix, plainPosition } from './tracks.ts';

export const FENCELINE = createRequire(import.meta.url).resolve('#root/bin/fenceline.js');
export const KEY = 'key-for-benchmarks';

export type Variables = Record<string, string>;

/** `fenceline serve` with its default settings: embedded, unless the variables say otherwise. */
export class Fenceline {
  readonly folder = mkdtempSync(join(tmpdir(), 'fenceline-bench-'));
  readonly port: number;
  readonly client: ApiClient;
  readonly #variables: Variables;
  process!: ServerProcess;

  private constructor(port: number, variables: Variables) {
    this.port = port;
    this.client = new ApiClient({ url: `http://127.0.0.1:${port}`, key: KEY });
    this.#variables = variables;
  }

  static async use<Result>(
    work: (server: Fenceline) => Promise<Result>,
    variables: Variables = {},
  ): Promise<Result> {
    const server = new Fenceline(await freePort(), variables);
    try {
      await server.start();
      return await work(server);
    } finally {
      await server.process.stop('SIGTERM');
      rmSync(server.folder, { recursive: true });
    }
  }

  start(): Promise<void> {
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('FENCELINE_'));
    const args = [...profilerFlags(), FENCELINE, 'serve', '--port', String(this.port), '--data', this.folder];
    const environment = { ...Object.fromEntries(inherited), FENCELINE_ADMIN_KEY: KEY, ...this.#variables };
    this.process = new ServerProcess(process.execPath, args, ['Fenceline is '], environment);
    return this.process.ready;
  }

  async addFences(fences: readonly object[]): Promise<void> {
    for (const part of inParts(fences, 1000)) await this.client.request('POST', '/v1/fences', part);
    await this.settle();
  }

  /** Resolves once every position is through every stage. */
  async ingest(lanes: readonly RequestBatch[][]): Promise<Status> {
    await sendLanes(this.port, lanes, httpReplyLength);
    return this.settle();
  }

  async settle(): Promise<Status> {
    for (;;) {
      const status = await this.get<Status>('/v1/status');
      if (status.lag === 0) return status;
    }
  }

  get<Answer>(path: string): Promise<Answer> {
    return this.client.request('GET', path);
  }

  async *all<Item>(path: string): AsyncGenerator<Item> {
    for (let cursor: string | null = ''; cursor !== null; ) {
      const page: Page<Item> = await this.get(`${path}?limit=1000${cursor && `&cursor=${cursor}`}`);
      yield* page.items;
      cursor = page.next;
    }
  }

  bytesOnDisk(prefix = ''): number {
    const names = readdirSync(this.folder).filter((name) => name.startsWith(prefix));
    return names.reduce((sum, name) => sum + statSync(join(this.folder, name)).size, 0);
  }
}

/** So that `node --cpu-prof dist/bench/main.js` profiles the server too. */
export function profilerFlags(): string[] {
  return process.execArgv.filter((flag) => /^--(cpu|heap)-prof/.test(flag));
}

export function positionLanes(
  fixes: readonly Fix[],
  { lanes = 8, batchSize = 1000, shape = plainPosition } = {},
): RequestBatch[][] {
  return toLanes(
    fixes,
    { lanes, batchSize },
    (fix) => fix.vehicle,
    (part) => {
      const body = JSON.stringify(batchSize === 1 ? shape(part[0]) : part.map(shape));
      return { bytes: Buffer.from(httpRequest('POST', '/v1/positions', body)), replyCount: 1 };
    },
  );
}

export function httpRequest(method: string, path: string, body = ''): string {
  const content = body && `Content-Type: application/json\r\nContent-Length: ${body.length}\r\n`;
  return `${method} ${path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${KEY}\r\n${content}\r\n${body}`;
}
