import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readSettings } from '../pipeline/app/read-settings.ts';
import { startServer } from '../pipeline/app/start-server.ts';
import type { DayServer } from '../pipeline/simulator/play-day.ts';
import { awaitBarrier, BARRIERS } from '../pipeline/stream/barriers.ts';
import { broadcast, packTick } from '../pipeline/stream/signals.ts';
import type { Alert } from '../schemas/alert.ts';
import type { Status } from '../schemas/status.ts';
import { TOPOLOGIES } from '../topologies/all.ts';

const KEY = 'admin-key-for-a-simulated-day';
const MAX_WAIT_MS = 60_000;
const POLL_MS = 100;
/** Long enough for each wait to end, and for uploads to count as quiet. */
const SETTLE_STEP_MS = 61_000;

/** Runs a whole server in this process, on a clock that stands at `startMs` until it is moved. */
export async function withSimulatedServer<Result>(
  startMs: number,
  use: (server: DayServer) => Promise<Result>,
): Promise<Result> {
  const data = mkdtempSync(join(tmpdir(), 'fenceline-day-'));
  const realNow = Date.now;
  let nowMs = startMs;
  Date.now = (): number => nowMs;
  const settings = readSettings({ data, adminKey: KEY, port: '0', logLevel: 'error' });
  const { url, context, stop } = await startServer(settings, TOPOLOGIES);

  async function request<Answer>(path: string, body?: unknown): Promise<Answer> {
    const headers = { authorization: `Bearer ${KEY}`, 'content-type': 'application/json' };
    const response = await fetch(url + path, {
      method: body ? 'POST' : 'GET',
      headers,
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${path}: ${response.status} ${await response.text()}`);
    return (await response.json()) as Answer;
  }

  async function setClock(timeMs: number): Promise<void> {
    await awaitBarrier(context, BARRIERS.positionsJudged, MAX_WAIT_MS);
    nowMs = timeMs;
    // The server's own ticker goes by real timers, and would fall far behind.
    await broadcast(
      context.runtime.log,
      packTick({ timeMs: timeMs - 1, upSinceMs: startMs, isFromApi: true }),
    );
  }

  async function settle(): Promise<void> {
    do {
      await setClock(nowMs + SETTLE_STEP_MS);
      await sleep(POLL_MS);
    } while ((await request<Status>('/v1/status')).lag !== 0);
  }

  async function all(path: string, cursor = ''): Promise<Alert[]> {
    const query = `${path.includes('?') ? '&' : '?'}limit=1000${cursor && `&cursor=${encodeURIComponent(cursor)}`}`;
    const { items, next } = await request<{ items: Alert[]; next: string | null }>(path + query);
    return next === null ? items : [...items, ...(await all(path, next))];
  }

  try {
    return await use({ post: request, settle, all, setClock });
  } finally {
    await stop();
    Date.now = realNow;
    rmSync(data, { recursive: true, force: true });
  }
}
