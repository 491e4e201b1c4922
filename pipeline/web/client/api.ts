import { type Call as ClientCall, Connection, FencelineError } from '../../client/connection.ts';

export type Query = Record<string, string | number | boolean | undefined>;

export interface Call extends ClientCall {
  method?: 'POST' | 'PUT' | 'DELETE';
  body?: object;
  /** An empty value is left out, as a form's empty field should be. */
  query?: Query;
}

const READ_TIMEOUT_MS = 15_000;
const UNREACHABLE = 'The server cannot be reached. Check your connection, and that Fenceline is running.';
const TOO_SLOW = `The server did not answer within ${READ_TIMEOUT_MS / 1000} seconds.`;

let onRefused = (_reason: string): void => {};
export let connection: Connection;

export function setLogin(key: string, whenRefused: (reason: string) => void): void {
  // The page shows a failure at once, and its panels try again by themselves.
  connection = new Connection({ url: new URL('.', location.href).href, key, attempts: 1 });
  onRefused = whenRefused;
}

/** `path` is what follows /v1/. */
export function api<Answer>(path: string, call: Call = {}): Promise<Answer> {
  // A write may take long, and has the connection's own limit.
  const timeout = call.method ? undefined : AbortSignal.timeout(READ_TIMEOUT_MS);
  const signal = timeout && call.signal ? AbortSignal.any([timeout, call.signal]) : (timeout ?? call.signal);
  // It tells the order whose id is "stream" from the stream of orders.
  const headers = { accept: 'application/json', ...call.headers };
  return connection
    .request<Answer>(call.method ?? 'GET', `/v1/${path}`, call.body, filled({ ...call, signal, headers }))
    .catch((error) => explain(error, timeout?.aborted ? TOO_SLOW : UNREACHABLE));
}

/** For an answer that is not JSON, or whose headers are needed. */
export function request(path: string, call: Call): Promise<Response> {
  return connection.fetch(call.method ?? 'GET', `/v1/${path}`, call.body, filled(call)).catch(explain);
}

export function pathOf(list: string, id: string): string {
  return `${list}/${encodeURIComponent(id)}`;
}

/** Throws the error in words for the page's user. */
export function explain(error: FencelineError, noAnswer = UNREACHABLE): never {
  if (error.status === 401) onRefused(error.message);
  throw error.status === 0 ? new FencelineError(0, { detail: noAnswer }) : error;
}

function filled(call: Call): ClientCall {
  return {
    ...call,
    query: Object.fromEntries(Object.entries(call.query ?? {}).filter(([, value]) => value !== '')),
  };
}
