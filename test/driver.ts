import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import { expect, onTestFinished, vi } from 'vitest';
import { createApi } from '../pipeline/api/create-api.ts';
import { openContext } from '../pipeline/app/open-context.ts';
import { readSettings } from '../pipeline/app/read-settings.ts';
import { awaitBarrier } from '../pipeline/stream/barriers.ts';
import { runTopology } from '../pipeline/stream/run-topology.ts';
import { broadcast, packTick } from '../pipeline/stream/signals.ts';
import { TOPOLOGIES } from '../topologies/all.ts';
import { Client } from './client.ts';
import { clockedJobs } from './clocked-jobs.ts';
import { ADMIN_KEY } from './harness.ts';

const MAX_WAIT_MS = 30_000;

/**
 * Runs any workers in this process, on the embedded runtime and behind the API. The clock stands still until
 * `advance` moves it, so a test of an hour's timer takes no time. The test fails if a worker throws, writes to
 * a topic that it has not declared, or waits for a stage that it has not.
 */
export async function startDriver({
  workers = TOPOLOGIES.filter(({ clusterOnly }) => !clusterOnly),
  options = {},
} = {}) {
  const data = mkdtempSync(join(tmpdir(), 'fenceline-driver-'));
  const jobs = clockedJobs();
  const faults = [];
  const logger = pino({ level: 'warn' }, { write: (line) => JSON.parse(line).err && faults.push(line) });
  const opened = await openContext(readSettings({ data, adminKey: ADMIN_KEY, ...options }), workers, logger);
  const context = { ...opened.context, runtime: { ...opened.context.runtime, jobs } };
  const start = (worker) => runTopology(worker, heldToDeclaration(worker, context, faults));
  const stops = new Map(await Promise.all(workers.map(async (worker) => [worker, await start(worker)])));
  const api = await createApi(context);
  const client = new Client(await api.listen({ host: '127.0.0.1', port: 0 }), ADMIN_KEY);
  onTestFinished(async () => {
    await api.close();
    await Promise.all([...stops.values()].map((stop) => stop()));
    await opened.close();
    rmSync(data, { recursive: true, force: true });
    expect(faults).toEqual([]);
  });

  const upSinceMs = Date.now();
  /** Moves the clock, and resolves once the workers and the jobs have done all that is then due. */
  async function advance(seconds = 0) {
    await drain();
    vi.setSystemTime(Date.now() + seconds * 1000);
    await broadcast(context.runtime.log, packTick({ timeMs: Date.now(), upSinceMs, isFromApi: true }));
    await drain();
    await jobs.advance();
  }

  async function drain() {
    expect(await awaitBarrier(context, workers, MAX_WAIT_MS)).toBe(true);
  }

  return Object.assign(client, {
    context,
    advance,
    /** Stops a worker, and starts it again from what it has saved once `meanwhile` is done. */
    async restart(worker, meanwhile = async () => {}) {
      await stops.get(worker)();
      await meanwhile();
      stops.set(worker, await start(worker));
    },
  });
}

function heldToDeclaration(worker, context, faults) {
  const { log, store } = context.runtime;
  const checkOutputs = (records) => {
    for (const { topic } of records)
      if (!worker.outputs.includes(topic)) faults.push(`${worker.name} wrote to ${topic}`);
    return records;
  };
  const overrides = {
    log: {
      append: (records) => log.append(checkOutputs(records)),
      lag(group, topic, waitMs) {
        if (!worker.barriers.flat().some(({ name }) => name === group))
          faults.push(`${worker.name} waited for ${group}`);
        return log.lag(group, topic, waitMs);
      },
    },
    store: {
      async claim(...parameters) {
        const claim = await store.claim(...parameters);
        const commit = (step, nextOffset) =>
          claim.commit({ ...step, outputs: checkOutputs(step.outputs) }, nextOffset);
        return { ...claim, commit };
      },
    },
  };
  const wrap = (port, override) =>
    new Proxy(port, { get: (_, name) => override[name] ?? port[name]?.bind?.(port) ?? port[name] });
  return {
    ...context,
    runtime: { ...context.runtime, log: wrap(log, overrides.log), store: wrap(store, overrides.store) },
  };
}
