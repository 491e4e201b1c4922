import type { AddressInfo } from 'node:net';
import { setFlagsFromString } from 'node:v8';
import { Refusal } from '../../schemas/refusal.ts';
import type { Settings } from '../../schemas/settings.ts';
import { ADMIN } from '../access/access.ts';
import { hasExpired } from '../access/key-expiry.ts';
import type { Api } from '../api/api.ts';
import { createApi } from '../api/create-api.ts';
import { createKey } from '../api/keys.ts';
import type { Stop } from '../ports/log.ts';
import { keepConnections } from '../positions/connections.ts';
import { connectionsOf, SOURCES } from '../positions/sources/all.ts';
import { awaitBarrier, BARRIERS } from '../stream/barriers.ts';
import type { Context } from '../stream/context.ts';
import { checkSchemaFiles } from '../stream/encodings/record-text.ts';
import { runTopology } from '../stream/run-topology.ts';
import { startTicker } from '../stream/ticker.ts';
import type { Topology } from '../stream/topology.ts';
import { createLogger } from './logger.ts';
import { trackNeededVersion } from './needed-version.ts';
import { openContext } from './open-context.ts';

const MAX_DRAIN_MS = 8000;
const MAX_REFILL_MS = 30_000;
const MAX_REQUEST_WAIT_MS = 5000;

export interface Server {
  /** Undefined for a process of workers alone whose port was taken. */
  url: string | undefined;
  /** Set if the server had to make one. It is not stored, and cannot be shown again. */
  newAdminKey: string | undefined;
  context: Context;
  /** Finishes the requests under way and the work that they brought, then closes everything. */
  stop: Stop;
}

export async function startServer(settings: Settings, topologies: readonly Topology[]): Promise<Server> {
  // After a burst, V8 would go on making each request's objects in the old generation, where they keep the rest of the
  // request alive. That made the pauses for garbage collection five times as long.
  setFlagsFromString('--no-allocation-site-pretenuring');
  await checkSchemaFiles(settings.cluster);
  const stages = topologies.filter((topology) => settings.cluster || !topology.clusterOnly);
  const { context, close } = await openContext(settings, stages, createLogger(settings.logLevel));
  // They run last first, on a stop and on a start that fails.
  const releases: Stop[] = [close];
  const stop = async (): Promise<void> => {
    for (let release = releases.pop(); release; release = releases.pop()) await release();
  };
  try {
    const own = stages.filter(({ role }) => settings.roles.includes(role));
    const stopWorkers = await Promise.all(own.map((topology) => runTopology(topology, context)));
    releases.push(async () => void (await Promise.all(stopWorkers.map((stopWorker) => stopWorker()))));
    if (settings.roles.includes('geofence')) releases.push(trackNeededVersion(context));
    // On a cluster, what is left stays in Kafka for the other workers.
    const toDrain = settings.cluster ? [] : own;
    releases.push(async () => void (await awaitBarrier(context, toDrain, MAX_DRAIN_MS)));
    // After a crash the views are refilled from the log, and would answer with less than was acknowledged.
    if (!settings.cluster) await awaitBarrier(context, BARRIERS.historyWritten, MAX_REFILL_MS);

    releases.push(await keepConnections(context, connectionsOf(settings)));
    const api = await createApi(context);
    if (settings.roles.includes('api') || settings.roles.includes('geofence'))
      releases.push(startTicker(context, SOURCES));
    releases.push(() => closeApi(api));
    const url = await listen(api, context);
    return { url, newAdminKey: await ensureAdminKey(context), context, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function listen(
  api: Api,
  { settings: { host, port, roles }, logger }: Context,
): Promise<string | undefined> {
  try {
    await api.listen({ host, port });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
    if (roles.includes('api'))
      throw new Refusal('conflict', `Port ${port} is in use. Choose another with --port.`);
    logger.warn(
      `Port ${port} is in use, so these workers serve no probes or metrics. Give them their own --port.`,
    );
    return undefined;
  }
  const shownHost = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host;
  return `http://${shownHost.includes(':') ? `[${shownHost}]` : shownHost}:${(api.server.address() as AddressInfo).port}`;
}

async function closeApi(api: Api): Promise<void> {
  const timer = setTimeout(() => api.server.closeAllConnections(), MAX_REQUEST_WAIT_MS);
  await api.close();
  clearTimeout(timer);
}

async function ensureAdminKey(context: Context): Promise<string | undefined> {
  const { settings, catalogue } = context;
  const isNeeded = settings.roles.includes('api') && !settings.adminKey;
  if (!isNeeded || catalogue.keys().some((key) => key.role === 'admin' && !hasExpired(key))) return undefined;
  return (await createKey(context, ADMIN, { role: 'admin', name: 'First admin' })).key;
}
