import { randomUUID } from 'node:crypto';
import type { Order, OrderCommand } from '../../schemas/order.ts';
import type { OutgoingRecord } from '../ports/log.ts';

/** At three bytes a character, this stays under the megabyte that Kafka allows a record by default. */
const MAX_RECORD_LENGTH = 300_000;

export function commandRecord(command: OrderCommand, weight = 1): OutgoingRecord {
  return { topic: 'commands', partition: 0, value: JSON.stringify(command), weight };
}

/** Records for orders that are to be matched together. */
export function orderRecords(orders: readonly Order[]): OutgoingRecord[] {
  const parts: Order[][] = [];
  let length = Infinity;
  for (const order of orders) {
    const orderLength = JSON.stringify(order).length;
    if (length + orderLength > MAX_RECORD_LENGTH) {
      parts.push([]);
      length = 0;
    }
    parts[parts.length - 1].push(order);
    length += orderLength;
  }
  const requestId = randomUUID();
  return parts.map((some, index) => {
    const part = parts.length > 1 ? { requestId, isLast: index === parts.length - 1 } : undefined;
    return commandRecord({ type: 'orders', orders: some, part }, some.length);
  });
}
