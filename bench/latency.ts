import { Agent, request } from 'node:http';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Alert } from '../schemas/alert.ts';
import { Fenceline, KEY } from './fenceline.ts';
import { type BenchSetup, report, spread } from './setup.ts';
import { type Fix, plainPosition } from './tracks.ts';
import { polygonWorkload } from './workloads.ts';

const POSITIONS_PER_MS = 10;
const WARM_UP_MS = 5000;
export const STEADY_SCALE = 0.45;

/** Sends at a steady rate, whether or not the answers keep up, and notes how long each alert takes to come back. */
export class SteadyLoad {
  readonly latenciesMs: number[] = [];
  readonly #fixes: readonly Fix[];
  readonly #places: Map<string, number>;
  #startMs = 0;

  constructor(fixes: readonly Fix[]) {
    this.#fixes = fixes;
    this.#places = new Map(fixes.map(({ vehicle, timeMs }, place) => [`v${vehicle}/${timeMs}`, place]));
  }

  get isWarm(): boolean {
    return performance.now() - this.#startMs > WARM_UP_MS;
  }

  async run(send: (fixes: Fix[]) => Promise<unknown>): Promise<void> {
    let sending: Promise<unknown> = Promise.resolve();
    this.#startMs = performance.now();
    for (let sent = 0; sent < this.#fixes.length; await sleep(1)) {
      const due = Math.floor((performance.now() - this.#startMs) * POSITIONS_PER_MS);
      if (due > sent) sending = Promise.all([sending, send(this.#fixes.slice(sent, due))]).then(() => {});
      sent = due;
    }
    await sending;
  }

  /** Latency counts from when the position was due to be sent, so any delay in the sender is included. */
  receive({ vehicleId, timestamp }: Alert): void {
    const dueMs = (this.#places.get(`${vehicleId}/${Date.parse(timestamp)}`) ?? 0) / POSITIONS_PER_MS;
    if (dueMs > WARM_UP_MS) this.latenciesMs.push(performance.now() - this.#startMs - dueMs);
  }
}

export async function benchLatency(setup: BenchSetup): Promise<void> {
  const { fences, fixes } = polygonWorkload({ ...setup, scale: STEADY_SCALE });
  const load = new SteadyLoad(fixes);
  await Fenceline.use(async (server) => {
    await server.addFences(fences);
    await runOverHttp(server, load);
  });
  report('From position to alert at 10,000 a second, embedded', spread(load.latenciesMs));
}

export async function runOverHttp(server: Fenceline, load: SteadyLoad): Promise<void> {
  const agent = new Agent({ keepAlive: true });
  const options = {
    host: '127.0.0.1',
    port: server.port,
    agent,
    headers: { authorization: `Bearer ${KEY}` },
  };
  const stream = request({ ...options, path: '/v1/alerts/stream' }, (response) => {
    const lines = createInterface(response).on('error', () => {});
    lines.on('line', (line) => {
      const alert: Alert | undefined = line.startsWith('data: ') ? JSON.parse(line.slice(6)) : undefined;
      // Skip the kinds of alert that a fence edit raises, because no position that was just sent caused them.
      if (alert && !alert.initial && !alert.reason) load.receive(alert);
    });
  });
  stream.on('error', () => {}).end();
  await load.run(
    (fixes) =>
      new Promise((resolve, reject) => {
        request({ ...options, method: 'POST', path: '/v1/positions' }, (response) =>
          response.resume().on('end', resolve),
        )
          .on('error', reject)
          .end(JSON.stringify(fixes.map(plainPosition)));
      }),
  );
  await server.settle();
  agent.destroy();
}
