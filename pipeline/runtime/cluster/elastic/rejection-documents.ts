import type { Rejection } from '../../../../schemas/rejection.ts';
import type { Operation } from './bulk.ts';
import { documentId, withoutAbsent } from './document-fields.ts';
import type { Index } from './indices.ts';

export interface RejectionDocument extends Omit<Rejection, 'vehicleId' | 'receivedAt'> {
  vehicle_id?: string;
  received_at: string;
}

export function* rejectionOperations(
  rejections: readonly Rejection[],
  indexAt: (timeMs: number) => Index,
): Generator<Operation> {
  const written = new Set<string>();
  for (const { id, reason, origin, input, vehicleId, owner, receivedAt } of rejections) {
    if (written.has(id)) continue;
    written.add(id);
    const fields: RejectionDocument = {
      received_at: receivedAt,
      id,
      reason,
      origin,
      input,
      vehicle_id: vehicleId,
      owner: owner || undefined,
    };
    const index = indexAt(Date.parse(receivedAt));
    yield { action: 'create', index, id: documentId(id), document: JSON.stringify(fields) };
  }
}

export function readRejection(document: RejectionDocument): Rejection {
  const { id, reason, origin, input, vehicle_id: vehicleId, owner, received_at: receivedAt } = document;
  return withoutAbsent({ id, reason, origin, input, vehicleId, owner, receivedAt });
}
