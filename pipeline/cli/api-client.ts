import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import type { Problem } from '../../schemas/problem.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { GivenOptions } from '../app/given-options.ts';
import { DEFAULT_PORT } from '../app/options.ts';
import { addSettings } from './setting-options.ts';

export interface ClientOptions {
  url?: string;
  key?: string;
}

const REQUEST_TIMEOUT_MS = 120_000;
const RETRY_DELAY_MS = 1000;
const MAX_ATTEMPTS = 60;

export function addClientOptions(command: Command): Command {
  return addSettings(command, [
    {
      name: 'url',
      value: 'url',
      help: `the server (default: http://127.0.0.1:${DEFAULT_PORT}, or FENCELINE_PORT)`,
    },
    { name: 'key', value: 'key', help: 'an API key (default: FENCELINE_ADMIN_KEY)' },
  ]);
}

/** What the server said was wrong. */
export class ApiError extends Refusal {
  readonly problem: Problem;

  constructor(problem: Problem) {
    super('invalid', problem.detail, problem.field);
    this.problem = problem;
  }
}

export class ApiClient {
  readonly url: string;
  readonly #key: string;
  #wasReached = false;

  constructor(options: ClientOptions) {
    const url = new GivenOptions({ ...options }).url('url', ['http', 'https']);
    this.url = url?.replace(/\/+$/, '') ?? `http://127.0.0.1:${process.env.FENCELINE_PORT || DEFAULT_PORT}`;
    this.#key = options.key || process.env.FENCELINE_ADMIN_KEY || '';
    if (!this.#key) throw new Refusal('unauthenticated', 'Give a key with --key, or in FENCELINE_KEY.');
  }

  /** A string body is sent as it is. It waits out a server that is busy or restarting: repeats change nothing. */
  async request<Answer>(method: string, path: string, body?: unknown): Promise<Answer> {
    const text = body === undefined || typeof body === 'string' ? body : JSON.stringify(body);
    for (let attempt = 1; ; attempt++) {
      const { status, answer } = await this.#send(method, path, text);
      if (status >= 200 && status < 300) return answer as Answer;
      const isPassing = status === 429 || status === 503 || (status === 0 && this.#wasReached);
      if (!isPassing || attempt === MAX_ATTEMPTS) throw new ApiError(answer as Problem);
      await sleep(RETRY_DELAY_MS);
    }
  }

  /** Status 0 means that no answer came. */
  async #send(
    method: string,
    path: string,
    body: string | undefined,
  ): Promise<{ status: number; answer: unknown }> {
    try {
      const response = await fetch(this.url + path, {
        method,
        body,
        headers: { authorization: `Bearer ${this.#key}`, 'content-type': 'application/json' },
        signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
      });
      this.#wasReached = true;
      const { status } = response;
      if (response.headers.get('content-type')?.includes('json'))
        return { status, answer: await response.json() };
      await response.arrayBuffer();
      return {
        status,
        answer: { status, detail: `${this.url} answered ${status}, and not as Fenceline does.` },
      };
    } catch (error) {
      const { cause, name } = error as Error & { cause?: NodeJS.ErrnoException };
      const detail = `No answer from ${new URL(this.url).origin} (${cause?.code ?? name}). Is "fenceline serve" running there?`;
      return { status: 0, answer: { status: 0, detail } };
    }
  }
}
