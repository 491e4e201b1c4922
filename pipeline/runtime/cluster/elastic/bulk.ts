import type { estypes } from '@elastic/elasticsearch';
import type { GiveWay } from '../../../concurrency/give-way.ts';
import { Pacer } from '../../../concurrency/pacer.ts';
import { sharedCall } from '../../../concurrency/shared-call.ts';
import type { Confirm } from '../../../stream/topology.ts';
import { answeredFailure, type Connection, describeFault, ElasticFailure } from './connection.ts';
import type { Index } from './indices.ts';
import type { Leases } from './leases.ts';
import type { Placement } from './placement.ts';

const MAX_OPERATIONS_PER_REQUEST = 2500;
const MAX_CHARACTERS_PER_REQUEST = 4_000_000;
const MAX_REQUESTS_IN_FLIGHT = 2;
/** Larger requests give way to the alerts when cores are short. A quiet owner's few alerts are stored at once. */
const MAX_PROMPT_OPERATIONS = 32;
const STEPS_PER_OPERATION = 4;
/** Each erasure by another worker costs one. */
const MAX_LEASES_PER_REQUEST = 20;
/** These come with status 400, but the fault is the server's and not the document's, so the write is tried again. */
const SERVER_FAULTS = /index_closed_exception|validation_exception|no write index/;

export interface Operation {
  action: 'create' | 'index' | 'update' | 'delete';
  index: Index;
  /** Needs no escaping in JSON. */
  id: string;
  /** JSON on one line; absent for a delete. */
  document?: string;
  /** The write is dropped if the stored version is `above` this one, or `at-or-above` it. */
  version?: { number: number; yieldsTo: 'above' | 'at-or-above' };
}

/** Stands among operations after work that may have given none, so that other work gets a turn. */
export const PAUSE = Symbol('pause');

export interface RefusedOperation {
  operation: Operation;
  reason: string;
}

type Outcome = Pick<estypes.BulkResponseItem, 'status' | 'error'>;

/** The client's own bulk helper drops documents that meet a 503, so the loop is ours. */
export class BulkWriter {
  readonly #connection: Connection;
  readonly #placement: Placement;
  readonly #leases: Leases;
  readonly #giveWay: GiveWay | undefined;

  constructor(connection: Connection, placement: Placement, leases: Leases, giveWay?: GiveWay) {
    this.#connection = connection;
    this.#placement = placement;
    this.#leases = leases;
    this.#giveWay = giveWay;
  }

  /**
   * Operations may take effect in any order. Resolves to those refused for good, and rejects if any met a passing
   * fault. Either way it waits for every request, so that none can land after an erasure that follows.
   */
  async write(
    operations: Iterable<Operation | typeof PAUSE>,
    confirm: Confirm = async () => {},
  ): Promise<RefusedOperation[]> {
    const confirmInTurn = sharedCall(confirm);
    const requests = splitIntoRequests(operations);
    const refused: RefusedOperation[] = [];
    // A sender that throws closes the shared generator, which stops the other too.
    const senders = Array.from({ length: MAX_REQUESTS_IN_FLIGHT }, async () => {
      for await (const request of requests) {
        // A delete with a version has the server make a missing index, and it must be made from our template.
        await this.#placement.place(
          indicesOf(request.filter(({ action, version }) => version && action === 'delete')),
        );
        const send = (): Promise<RefusedOperation[]> =>
          this.#send(request, confirmInTurn, MAX_LEASES_PER_REQUEST);
        const giveWay = request.length > MAX_PROMPT_OPERATIONS ? this.#giveWay : undefined;
        refused.push(...(await (giveWay?.run(send) ?? send())));
      }
    });
    await Promise.allSettled(senders);
    await Promise.all(senders);
    return refused;
  }

  /** For documents that have no reason to be refused, and nowhere to go if they are. */
  async writeAll(operations: Iterable<Operation>, confirm?: Confirm): Promise<void> {
    const [first] = await this.write(operations, confirm);
    if (first) throw new ElasticFailure(`refused a write to ${first.operation.index.name}: ${first.reason}`);
  }

  async #send(operations: Operation[], confirm: Confirm, attempts: number): Promise<RefusedOperation[]> {
    const leases = await this.#leases.take(indicesOf(operations.filter(({ action }) => action !== 'delete')));
    await confirm();
    const refused: RefusedOperation[] = [];
    const unplaced: Operation[] = [];
    for (const [place, { status, error }] of (await this.#post(operations, leases)).entries()) {
      const operation = operations[place];
      if (status < 300) continue;
      // A conflict means that the copy which should stay is already there.
      if (status === 409 && operation.action !== 'update') continue;
      if (status === 404 && operation.action === 'delete') continue;
      const reason = error ? describeFault(error) : `status ${status}`;
      if (error?.type === 'index_not_found_exception') unplaced.push(operation);
      else if ((status === 400 || status === 413) && !SERVER_FAULTS.test(reason)) {
        refused.push({ operation, reason });
      } else throw answeredFailure(status, error);
    }
    if (unplaced.length === 0) return refused;
    this.#leases.forget();
    if (attempts === 1) throw new ElasticFailure(`keeps losing the alias of ${unplaced[0].index.name}.`);
    return refused.concat(await this.#send(unplaced, confirm, attempts - 1));
  }

  async #post(operations: Operation[], leases: ReadonlyMap<string, string>): Promise<Outcome[]> {
    let bulkBody = '';
    for (const operation of operations) bulkBody += linesOf(operation, leases);
    const querystring = { require_alias: true, filter_path: 'items.*.status,items.*.error' };
    try {
      const { items } = await this.#connection.send((client, options) =>
        client.transport.request<{ items?: Record<string, Outcome>[] }>(
          { method: 'POST', path: '/_bulk', querystring, bulkBody },
          options,
        ),
      );
      if (items?.length !== operations.length)
        throw new ElasticFailure('did not account for every document.');
      return items.map((item, place) => item[operations[place].action]);
    } catch (error) {
      if ((error as ElasticFailure).status !== 413) throw error;
      if (operations.length === 1) {
        return [
          { status: 413, error: { type: 'too_large', reason: 'the server takes no request this long' } },
        ];
      }
      const half = operations.length >> 1;
      return (await this.#post(operations.slice(0, half), leases)).concat(
        await this.#post(operations.slice(half), leases),
      );
    }
  }
}

function indicesOf(operations: readonly Operation[]): Index[] {
  return [...new Set(operations.map(({ index }) => index))];
}

/** Documents are made as they are asked for. That gives way to the alerts, which may share this process. */
async function* splitIntoRequests(
  operations: Iterable<Operation | typeof PAUSE>,
): AsyncGenerator<Operation[]> {
  const pacer = new Pacer();
  let request: Operation[] = [];
  let characters = 0;
  for (const operation of operations) {
    if (operation === PAUSE || pacer.isDue(STEPS_PER_OPERATION)) await pacer.pause();
    if (operation === PAUSE) continue;
    request.push(operation);
    characters += operation.document?.length ?? 0;
    if (request.length < MAX_OPERATIONS_PER_REQUEST && characters < MAX_CHARACTERS_PER_REQUEST) continue;
    yield request;
    request = [];
    characters = 0;
  }
  if (request.length > 0) yield request;
}

/**
 * Only an index that was made from the template gets a lease, and `require_alias` stops the server from making an
 * index by itself. So no document gets a guessed mapping, even if the server is emptied while we run.
 */
function linesOf(
  { action, index, id, document, version }: Operation,
  leases: ReadonlyMap<string, string>,
): string {
  const versionType = version?.yieldsTo === 'above' ? 'external_gte' : 'external';
  const versioning = version ? `,"version":${version.number},"version_type":"${versionType}"` : '';
  if (document === undefined) return `{"${action}":{"_index":"${index.name}","_id":"${id}"${versioning}}}\n`;
  return `{"${action}":{"_index":"${leases.get(index.name)}","_id":"${id}"${versioning}}}\n${document}\n`;
}
