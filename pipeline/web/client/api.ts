import type { Problem } from '../../../schemas/problem.ts';

export type Query = Record<string, string | number | boolean | undefined>;

export interface Call {
  method?: 'POST' | 'PUT' | 'DELETE';
  query?: Query;
  /** A file goes as it is, and anything else as JSON. */
  body?: object;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** Its message is for the user. With no status, the server was not reached. */
export class ApiError extends Error {
  readonly status: number | undefined;

  constructor(message: string, status?: number) {
    super(message);
    this.status = status;
  }
}

const READ_TIMEOUT_MS = 15_000;
const WRITE_TIMEOUT_MS = 120_000;

let login = { key: '', onRefused: (): void => {} };

export function setLogin(key: string, onRefused: () => void): void {
  login = { key, onRefused };
}

export async function api<Answer>(path: string, call: Call = {}): Promise<Answer> {
  const signal = call.signal ?? AbortSignal.timeout(call.method ? WRITE_TIMEOUT_MS : READ_TIMEOUT_MS);
  const response = await request(path, { ...call, signal });
  return response.status === 204 ? (undefined as Answer) : response.json().catch(unreachable);
}

/** `path` is what follows /v1/. Rejects with an `ApiError` unless the status is 2xx. */
export async function request(
  path: string,
  { method, query, body, headers, signal }: Call,
): Promise<Response> {
  const url = new URL(`v1/${path}`, location.href);
  for (const [name, value] of Object.entries(query ?? {})) {
    if (value !== undefined && value !== '') url.searchParams.set(name, String(value));
  }
  const type = body instanceof Blob ? 'application/octet-stream' : 'application/json';
  const response = await fetch(url, {
    method,
    signal,
    cache: 'no-store',
    body: body instanceof Blob ? body : JSON.stringify(body),
    headers: { authorization: `Bearer ${login.key}`, ...(body && { 'content-type': type }), ...headers },
  }).catch(unreachable);
  if (response.ok) return response;
  if (response.status === 401) login.onRefused();
  const problem: Partial<Problem> = await response.json().catch(() => ({}));
  throw new ApiError(
    problem.detail ?? `The server answered with status ${response.status}.`,
    response.status,
  );
}

export function pathOf(list: string, id: string): string {
  return `${list}/${encodeURIComponent(id)}`;
}

function unreachable(): never {
  throw new ApiError('The server cannot be reached. Check your connection, and that Fenceline is running.');
}
