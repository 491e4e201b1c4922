import { every } from '../concurrency/every.ts';
import type { Stop } from '../ports/log.ts';
import type { Health } from '../ports/runtime.ts';
import type { Context } from '../stream/context.ts';
import { ConnectionLeases, RENEW_MS } from './connection-leases.ts';

/** What a source keeps open to fetch positions, such as a session with a broker. One process at a time holds it. */
export interface Connection {
  /** The same for all connections of one source. It names their problem. */
  source: string;
  /** From 1. */
  number: number;
  /** Resolves without waiting for the other side. It goes on trying until it is closed. */
  open(context: Context): Promise<OpenConnection>;
}

export interface OpenConnection {
  state(): ConnectionState;
  close: Stop;
}

export interface ConnectionState {
  /** Since when it has listened without a break. Absent while it is cut off, or in doubt. */
  sinceMs?: number;
  problem?: string;
}

export type SourceState = ConnectionState & Pick<Connection, 'source'>;

const statesOf = new WeakMap<Context, () => SourceState[]>();

/** Opens the connections. On a cluster, it opens this process's share, and follows the state of the others. */
export async function keepConnections(context: Context, connections: readonly Connection[]): Promise<Stop> {
  if (context.settings.cluster) {
    const leases = new ConnectionLeases(context, connections);
    statesOf.set(context, () => leases.states());
    const stopRounds = every(RENEW_MS, () => leases.round(), context.logger);
    return () => leases.release(stopRounds());
  }
  const opened = await Promise.all(connections.map((connection) => connection.open(context)));
  statesOf.set(context, () =>
    opened.map((one, index) => ({ source: connections[index].source, ...one.state() })),
  );
  return async () => void (await Promise.all(opened.map((one) => one.close())));
}

/** For a source's `listeningSinceMs`. It is 0 if the source is not in use. */
export function connectedSinceMs(context: Context, source: string): number {
  const states = statesOf.get(context)?.() ?? [];
  return Math.max(0, ...states.map((state) => (state.source === source ? (state.sinceMs ?? Infinity) : 0)));
}

/** One for each source that has any. */
export function connectionProblems(context: Context): Required<Health>[] {
  const states = statesOf.get(context)?.() ?? [];
  const problems = new Map(states.flatMap(({ source, problem }) => (problem ? [[source, problem]] : [])));
  return [...problems].map(([name, problem]) => ({ name, problem }));
}
