import { randomUUID } from 'node:crypto';
import { LIMITS } from '../../schemas/limits.ts';
import type { Receipt } from '../../schemas/position.ts';
import { Refusal } from '../../schemas/refusal.ts';
import type { Access } from '../access/access.ts';
import { inTimeOrder } from '../stream/blocks/time-order.ts';
import type { Context } from '../stream/context.ts';
import { show } from '../text/values.ts';
import { takeIn } from './intake.ts';
import { PositionReader, type PositionReaderOptions } from './position-reader.ts';

export interface Submission {
  /** Where it came from, for the list of rejected inputs. */
  origin: string;
  /** Adds the positions to the reader. */
  read(reader: PositionReader): void;
  /** In place of the server's own. */
  options?: Partial<Pick<PositionReaderOptions, 'mapping' | 'timeZone' | 'speedUnit'>>;
}

/** Resolves once the good positions, and the record of the bad ones, are durable. */
export async function submitPositions(
  context: Context,
  access: Access,
  submission: Submission,
): Promise<Receipt> {
  // The vehicle may have been given to this owner a moment ago, through another process.
  if (access.role === 'owner') await context.syncCatalogue();
  return readAndAppend(context, access, submission);
}

/** Not async, so that what it has read is not held while the append is under way. */
function readAndAppend(context: Context, access: Access, submission: Submission): Promise<Receipt> {
  const { settings, catalogue } = context;
  const receivedAtMs = Date.now();
  const reader = new PositionReader({
    receivedAtMs,
    timeZone: settings.timeZone,
    mapping: settings.mapping,
    admit: admission(context, access),
    defaultVehicleId: access.vehicleId,
    ...submission.options,
  });
  submission.read(reader);
  if (reader.count > LIMITS.positionsPerRequest) {
    const message = `A request may hold ${LIMITS.positionsPerRequest} positions. None was stored: send them in parts.`;
    throw new Refusal('too-large', message);
  }
  const block = inTimeOrder(reader.finish());
  const requestId = reader.rejected.length > 0 ? randomUUID() : '';
  const refused = reader.rejected.map(({ index, reason, input, vehicleId }) => {
    const subject = access.vehicleId ?? vehicleId;
    const owner = access.owner ?? (subject === undefined ? undefined : catalogue.profileOf(subject).owner);
    return {
      reason,
      input,
      vehicleId,
      owner,
      receivedAtMs,
      origin: submission.origin,
      serial: `${requestId}/${index}`,
    };
  });
  const rejected = reader.rejected.map(({ index, reason }) => ({ index, reason }));
  const receipt = { accepted: block.rowCount, rejected };
  return takeIn(context, block, refused).then(() => receipt);
}

/** Gives the reason why a key may not report for a vehicle; undefined if it may report for any. */
export function admission({ catalogue }: Context, access: Access): PositionReaderOptions['admit'] {
  if (access.role === 'device') {
    return (vehicleId) =>
      vehicleId === access.vehicleId
        ? undefined
        : `vehicleId must be ${show(access.vehicleId)}, for this key`;
  }
  if (access.owner === undefined) return undefined;
  return (vehicleId) =>
    catalogue.profileOf(vehicleId).owner === access.owner
      ? undefined
      : `vehicleId ${show(vehicleId)} is not one of your vehicles: an admin gives a vehicle its owner`;
}
