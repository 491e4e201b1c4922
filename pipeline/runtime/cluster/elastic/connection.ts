import { setTimeout as sleep } from 'node:timers/promises';
import { Client, errors, type estypes } from '@elastic/elasticsearch';
import { Refusal } from '../../../../schemas/refusal.ts';
import type { ClusterSettings } from '../../../../schemas/settings.ts';
import { readEndpoint } from './endpoint.ts';

const REQUEST_LIMIT_MS = 60_000;
/** A read can fail for a moment while an index is made or dropped. The delays are short, because a user is waiting. */
const READ_RETRY_DELAYS_MS = [50, 200, 600];
const MAX_REASON_LENGTH = 500;

type Request<Answer> = (client: Client, options: { signal: AbortSignal }) => Promise<Answer>;

/** Every request goes through here, so that each has a time limit and each failure is fit to show. */
export class Connection {
  readonly #client: Client;
  readonly #pending = new Set<AbortController>();

  constructor({ elasticsearchUrl, elasticsearchApiKey, certificateAuthority }: ClusterSettings) {
    const endpoint = readEndpoint(elasticsearchUrl, 'FENCELINE_ELASTICSEARCH_URL', elasticsearchApiKey);
    this.#client = new Client({
      node: endpoint.url,
      headers: endpoint.authorization === undefined ? {} : { authorization: endpoint.authorization },
      tls: { ca: certificateAuthority },
      maxRetries: 0,
    });
  }

  /** Rejects only with an `ElasticFailure`. */
  async send<Answer>(request: Request<Answer>, limitMs = REQUEST_LIMIT_MS): Promise<Answer> {
    // Without a signal of its own, a request that times out aborts all the others on its connection.
    const controller = new AbortController();
    const timer = setTimeout(() => controller.abort(), limitMs);
    this.#pending.add(controller);
    try {
      return await request(this.#client, { signal: controller.signal });
    } catch (error) {
      throw failureOf(error, controller.signal.aborted);
    } finally {
      clearTimeout(timer);
      this.#pending.delete(controller);
    }
  }

  /** Undefined if the index, or alias, does not exist: nothing has been written to it yet. */
  async read<Answer>(index: string, request: Request<Answer>): Promise<Answer | undefined> {
    for (let attempt = 0; ; attempt++) {
      try {
        return await this.send(request);
      } catch (error) {
        const { status, fault } = error as ElasticFailure;
        if (fault?.type === 'index_not_found_exception' && fault.index === index) return undefined;
        const isBrief = status === 404 || status === 429 || status === 503;
        if (!isBrief || attempt === READ_RETRY_DELAYS_MS.length) throw error;
        await sleep(READ_RETRY_DELAYS_MS[attempt]);
      }
    }
  }

  async close(): Promise<void> {
    for (const controller of this.#pending) controller.abort();
    await this.#client.close();
  }
}

/** It has no `cause`, because the client's own errors carry the request and its headers. */
export class ElasticFailure extends Refusal {
  readonly status: number | undefined;
  readonly fault: estypes.ErrorCause | undefined;

  constructor(problem: string, status?: number, fault?: estypes.ErrorCause) {
    super('unavailable', `Elasticsearch ${problem}`);
    this.status = status;
    this.fault = fault;
  }
}

export function answeredFailure(status: number, fault: estypes.ErrorCause | undefined): ElasticFailure {
  const problem =
    status === 401
      ? 'refused the credentials: check those in FENCELINE_ELASTICSEARCH_URL, or the API key.'
      : `answered ${status}${fault ? `: ${describeFault(fault)}` : '.'}`;
  return new ElasticFailure(problem, status, fault);
}

/** The fault and its causes, outermost first. */
export function describeFault(fault: estypes.ErrorCause): string {
  const text = `${fault.type}: ${fault.reason?.slice(0, MAX_REASON_LENGTH) ?? 'no reason given'}`;
  return fault.caused_by ? `${text}; ${describeFault(fault.caused_by)}` : text;
}

function failureOf(error: unknown, wasAborted: boolean): ElasticFailure {
  if (wasAborted) return new ElasticFailure('did not answer in time.');
  if (error instanceof errors.ResponseError) {
    const fault = error.body?.error;
    return answeredFailure(error.statusCode ?? 500, typeof fault === 'object' ? fault : undefined);
  }
  const { name, message } = error as Error;
  return new ElasticFailure(`cannot be reached (${message || name}): check that it is running.`);
}
