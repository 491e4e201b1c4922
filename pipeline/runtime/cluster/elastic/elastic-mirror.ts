import type { Logger } from 'pino';
import type { Fence } from '../../../../schemas/fence.ts';
import { NO_OWNER } from '../../../../schemas/keys.ts';
import type { Mirror } from '../../../ports/history.ts';
import type { BulkWriter, Operation, RefusedOperation } from './bulk.ts';
import { documentId } from './document-fields.ts';
import { fenceOutline } from './fence-outline.ts';
import type { Indices } from './indices.ts';
import { userDataFields } from './user-data.ts';

type Fields = Record<string, unknown>;

/** The copies of fences and orders that dashboards draw. If the server refuses one, the others are still written. */
export class ElasticMirror implements Mirror {
  readonly #indices: Indices;
  readonly #bulk: BulkWriter;
  readonly #logger: Logger;

  constructor(indices: Indices, bulk: BulkWriter, logger: Logger) {
    this.#indices = indices;
    this.#bulk = bulk;
    this.#logger = logger;
  }

  async writeFences(changes: readonly { owner: string; id: string; fence?: Fence }[]): Promise<void> {
    const latest = new Map(changes.map(({ owner, id, fence }) => [documentId(owner, id), fence]));
    const refused = await this.#bulk.write(this.#fenceOperations(latest, true));
    this.#warn(refused, 'A fence is shown without its outline in Kibana');
    const again = refused.map(({ operation: { id } }) => [id, latest.get(id)] as const);
    this.#warn(await this.#bulk.write(this.#fenceOperations(again, false)), 'A fence is not shown in Kibana');
  }

  async writeOrders(changes: readonly Fields[]): Promise<void> {
    const latest = new Map<string, Fields>();
    for (const change of changes) {
      const id = documentId(String(change.owner ?? NO_OWNER), String(change.orderId));
      latest.set(id, { ...latest.get(id), ...orderFields(change) });
    }
    const index = this.#indices.whole('orders');
    const operations = [...latest].map(([id, doc]): Operation => {
      return { action: 'update', index, id, document: JSON.stringify({ doc, doc_as_upsert: true }) };
    });
    this.#warn(await this.#bulk.write(operations), 'An order is not shown in Kibana');
  }

  *#fenceOperations(
    fences: Iterable<readonly [string, Fence | undefined]>,
    isOutlined: boolean,
  ): Generator<Operation> {
    const index = this.#indices.whole('fences');
    for (const [id, fence] of fences) {
      if (!fence) yield { action: 'delete', index, id };
      else {
        const outline = isOutlined ? fenceOutline(fence) : undefined;
        yield { action: 'index', index, id, document: JSON.stringify({ ...fenceFields(fence), outline }) };
      }
    }
  }

  #warn(refused: RefusedOperation[], message: string): void {
    for (const { operation, reason } of refused)
      this.#logger.warn({ document: operation.id, reason }, message);
  }
}

/** Fields are picked by name, so that a fence's destinations and their secrets never reach the index. */
function fenceFields({ id, name, owner, rule, tags, geometry, radiusMeters, properties }: Fence): Fields {
  return {
    fence_id: id,
    fence_name: name,
    owner,
    rule,
    tags,
    center: geometry?.type === 'Point' ? geometry.coordinates.slice(0, 2) : undefined,
    radius: radiusMeters,
    ...(properties && userDataFields('properties', properties)),
  };
}

/** These are merged into the stored order: null clears a field, and one left out keeps its value. */
function orderFields(change: Fields): Fields {
  const { status, timestamp, createdAt } = change;
  const fields: Fields = {
    created_at: createdAt,
    timestamp,
    order_id: change.orderId,
    owner: change.owner || undefined,
    status,
    coords: [change.longitude, change.latitude],
    vehicle_id: change.vehicleId ?? null,
    distance: change.distanceMeters ?? null,
  };
  if (status === 'searching' || status === 'offered') fields.wait_seconds = null;
  if (status === 'assigned') {
    fields.wait_seconds = Math.max(0, Date.parse(String(timestamp)) - Date.parse(String(createdAt))) / 1000;
  }
  return fields;
}
