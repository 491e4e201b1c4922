import type { Receipt } from '../../schemas/position.ts';
import type { Access } from '../access/access.ts';
import { eachInTimeOrder, mendEachRun } from '../stream/blocks/time-order.ts';
import type { Context } from '../stream/context.ts';
import type { RefusedInput } from '../stream/rejections.ts';
import { counter } from '../stream/stage-metrics.ts';
import type { Listener } from '../stream/ticker.ts';
import { show } from '../text/values.ts';
import { takeIn } from './intake.ts';
import { PositionReader, type PositionReaderOptions } from './position-reader.ts';

/** One way by which positions reach us. A message is what it delivers at a time, and may hold many positions. */
export interface Source<Message> extends Listener {
  /** Adds all that the message holds to the reader. Throwing a `Refusal` refuses the whole call to `receive`. */
  read(message: Message, reader: PositionReader): void;
  /** Where and when a message came, for the list of rejected inputs. One that is read again must give the same. */
  trace(message: Message, context: Context): Trace;
}

export interface Trace extends Pick<RefusedInput, 'origin' | 'receivedAtMs'> {
  /** Tells it from other messages with the same origin and time. */
  id?: string;
}

export interface ReceiveOptions {
  /** Limits the vehicles to those that the sender's key may report for. */
  access?: Access;
  /** In place of the server's settings. */
  reading?: Partial<Pick<PositionReaderOptions, 'mapping' | 'timeZone'>>;
  /** The messages are read at once, and appended only when this has resolved. */
  after?: Promise<unknown>;
}

/**
 * The one path from a source's messages to the log. It resolves once each is durable as a position, a sign of life or
 * a rejection. It is not async, so that the messages are not held in memory while the append is under way.
 */
export function receive<Message>(
  context: Context,
  source: Source<Message>,
  messages: readonly Message[],
  { access, reading, after }: ReceiveOptions,
): Promise<Receipt> {
  const { settings, catalogue } = context;
  const options = {
    receivedAtMs: Date.now(),
    timeZone: settings.timeZone,
    mapping: settings.mapping,
    admit: access && admission(context, access),
    defaultVehicleId: access?.vehicleId,
    source: source.name,
    ...reading,
  };
  const reader = new PositionReader(options, messages.length);
  const refused: RefusedInput[] = [];
  const messageEnds: number[] = [];
  for (const message of messages) {
    const firstIndex = reader.count;
    source.read(message, reader);
    messageEnds.push(reader.count - reader.rejected.length);
    if (reader.rejected.length === refused.length) continue;
    const { id, ...trace } = source.trace(message, context);
    for (const rejected of reader.rejected.slice(refused.length)) {
      const { index, reason, input, vehicleId = access?.vehicleId } = rejected;
      const subject = access?.vehicleId ?? vehicleId;
      const owner = access?.owner ?? (subject === undefined ? undefined : catalogue.profileOf(subject).owner);
      const serial = id === undefined ? index - firstIndex : `${id}/${index - firstIndex}`;
      refused.push({ reason, input, vehicleId, owner, serial, ...trace });
    }
  }
  const block = eachInTimeOrder(mendEachRun(reader.finish(), messageEnds), messageEnds);
  const receipt = receiptOf(reader);
  const appended = after
    ? after.then(takeIn.bind(undefined, context, block, refused))
    : takeIn(context, block, refused);
  return appended.then(() => counted(context, receipt));
}

function counted({ metrics }: Context, receipt: Receipt): Receipt {
  counter(metrics, 'fenceline_positions_accepted_total', 'Positions accepted').inc(receipt.accepted);
  if (receipt.signsOfLife) {
    counter(metrics, 'fenceline_signs_of_life_total', 'Messages taken as signs of life').inc(
      receipt.signsOfLife,
    );
  }
  return receipt;
}

function receiptOf({ count, signsOfLife, rejected }: PositionReader): Receipt {
  return {
    accepted: count - signsOfLife - rejected.length,
    ...(signsOfLife > 0 && { signsOfLife }),
    rejected: rejected.map(({ index, reason }) => ({ index, reason })),
  };
}

/** Gives the reason why a key may not report for a vehicle; undefined if it may report for any. */
function admission({ catalogue }: Context, access: Access): PositionReaderOptions['admit'] {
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
