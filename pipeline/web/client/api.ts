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

let onRefused = (): void => {};
export let connection: Connection;

export function setLogin(key: string, whenRefused: () => void): void {
  // The page shows a failure at once, and its panels try again by themselves.
  connection = new Connection({ url: new URL('.', location.href).href, key, attempts: 1 });
  onRefused = whenRefused;
}

/** `path` is what follows /v1/. */
export function api<Answer>(path: string, call: Call = {}): Promise<Answer> {
  const signal = call.signal ?? (call.method ? undefined : AbortSignal.timeout(READ_TIMEOUT_MS));
  return connection
    .request<Answer>(call.method ?? 'GET', `/v1/${path}`, call.body, filled({ ...call, signal }))
    .catch(explain);
}

/** For an answer that is not JSON, or whose headers are needed. */
export function request(path: string, call: Call): Promise<Response> {
  return connection.fetch(call.method ?? 'GET', `/v1/${path}`, call.body, filled(call)).catch(explain);
}

export function pathOf(list: string, id: string): string {
  return `${list}/${encodeURIComponent(id)}`;
}

/** Throws the error in words for the page's user. */
export function explain(error: FencelineError): never {
  if (error.status === 401) onRefused();
  throw error.status === 0 ? new FencelineError(0, { detail: UNREACHABLE }) : error;
}

function filled(call: Call): ClientCall {
  return {
    ...call,
    query: Object.fromEntries(Object.entries(call.query ?? {}).filter(([, value]) => value !== '')),
  };
}
