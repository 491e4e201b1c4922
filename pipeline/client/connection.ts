import type { Problem } from '../../schemas/problem.ts';

export interface ConnectionOptions {
  /** Such as `http://127.0.0.1:4700`. */
  url: string;
  key: string;
  /** How often to try a call that the server is too busy for, or that is safe to repeat. By default 5. */
  attempts?: number;
}

export interface Call {
  /** A list repeats its parameter. Undefined values are left out. */
  query?: object;
  headers?: Record<string, string>;
  /** Without it, an attempt may take two minutes. */
  signal?: AbortSignal;
  /** Whether to send it again when it may have been taken already. By default all but a POST is. */
  isRepeatable?: boolean;
}

const TIMEOUT_MS = 120_000;
const RETRY_SECONDS = 1;
const MAX_RETRY_SECONDS = 30;

/** What the server said was wrong. Status 0 means that no answer came. */
export class FencelineError extends Error {
  override readonly name = 'FencelineError';
  readonly status: number;
  readonly problem: Partial<Problem>;

  constructor(status: number, problem: Partial<Problem>) {
    super(problem.detail);
    this.status = status;
    this.problem = problem;
  }
}

/** Calls any route with one key. It uses only what Node and browsers both have. */
export class Connection {
  readonly url: string;
  readonly #key: string;
  readonly #attempts: number;
  #wasReached = false;

  constructor({ url, key, attempts = 5 }: ConnectionOptions) {
    this.url = new URL(url).href.replace(/\/+$/, '');
    this.#key = key;
    this.#attempts = attempts;
  }

  /** Gives the answer's JSON, or undefined if it has no body. */
  async request<Answer>(method: string, path: string, body?: unknown, call?: Call): Promise<Answer> {
    const response = await this.fetch(method, path, body, call);
    if (response.status === 204) return undefined as Answer;
    if (!isJson(response)) throw await this.#errorOf(response);
    return (await response.json().catch((error) => Promise.reject(this.#noAnswer(error)))) as Answer;
  }

  /** A string or a `Blob` is sent as it is, and anything else as JSON. It rejects unless the status is 2xx. */
  async fetch(method: string, path: string, body?: unknown, call: Call = {}): Promise<Response> {
    const { isRepeatable = method !== 'POST' } = call;
    for (let attempt = 1; ; attempt++) {
      const response = await this.#send(method, path, body, call).catch((error: Error) => error);
      if (response instanceof Response && response.ok) return response;
      const error = response instanceof Response ? await this.#errorOf(response) : this.#noAnswer(response);
      // A server that has never answered is more likely a wrong address than one that restarts.
      const isAway = error.status === 503 || (error.status === 0 && this.#wasReached);
      const mayRetry = error.status === 429 || (isAway && isRepeatable);
      if (!mayRetry || attempt >= this.#attempts || call.signal?.aborted) throw error;
      const seconds = response instanceof Response ? Number(response.headers.get('retry-after')) : 0;
      await pause(1000 * Math.min(seconds || RETRY_SECONDS, MAX_RETRY_SECONDS), call.signal);
    }
  }

  async #send(
    method: string,
    path: string,
    body: unknown,
    { query = {}, headers, signal }: Call,
  ): Promise<Response> {
    const url = new URL(this.url + path);
    for (const [name, values] of Object.entries(query)) {
      for (const value of [values].flat())
        if (value !== undefined) url.searchParams.append(name, String(value));
    }
    const type = body instanceof Blob ? 'application/octet-stream' : 'application/json';
    const response = await fetch(url, {
      method,
      body: body instanceof Blob || typeof body === 'string' ? body : JSON.stringify(body),
      headers: {
        authorization: `Bearer ${this.#key}`,
        ...(body !== undefined && { 'content-type': type }),
        ...headers,
      },
      signal: signal ?? AbortSignal.timeout(TIMEOUT_MS),
      // A browser would otherwise keep the answer on its disk. Node's types lack the option.
      ...{ cache: 'no-store' as const },
    });
    this.#wasReached = true;
    return response;
  }

  async #errorOf(response: Response): Promise<FencelineError> {
    const problem = (await response.json().catch(() => undefined)) as Partial<Problem> | undefined;
    const detail = `${this.url} answered ${response.status}, and not as Fenceline does.`;
    return new FencelineError(response.status, problem?.detail ? problem : { detail });
  }

  #noAnswer({ cause, name }: Error): FencelineError {
    const why = (cause as { code?: string } | undefined)?.code ?? name;
    const detail = `No answer from ${new URL(this.url).origin} (${why}). Is "fenceline serve" running there?`;
    return new FencelineError(0, { detail });
  }
}

/** Ends early if the signal aborts. */
export function pause(waitMs: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', end);
      resolve();
    };
    const timer = setTimeout(end, signal?.aborted ? 0 : waitMs);
    signal?.addEventListener('abort', end);
  });
}

function isJson({ headers }: Response): boolean {
  return headers.get('content-type')?.includes('json') ?? false;
}
