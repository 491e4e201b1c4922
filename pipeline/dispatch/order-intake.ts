import { LIMITS } from '../../schemas/limits.ts';
import type { Order } from '../../schemas/order.ts';
import { Refusal } from '../../schemas/refusal.ts';
import type { Batch, OutgoingRecord } from '../ports/log.ts';
import { applyMapping } from '../positions/mapping.ts';
import type { Context } from '../stream/context.ts';
import { textReader } from '../stream/encodings/record-text.ts';
import { kafkaSource, rejectionRecord } from '../stream/rejections.ts';
import { inputText, parseJson, Unreadable } from '../text/json-text.ts';
import { commandRecord, orderRecords } from './commands.ts';
import { isAnswer, readAnswer, readOrder } from './read-order.ts';

/** Turns records of the users' orders topic into commands, in the same order, and into rejections. */
export async function readOrderRecords(
  { partition, records }: Batch,
  context: Context,
): Promise<OutgoingRecord[]> {
  const { orderMapping, timeZone, cluster } = context.settings;
  const textOf = await textReader(cluster, 'orders', records);
  const outputs: OutgoingRecord[] = [];
  const orders: Order[] = [];
  for (const record of records) {
    if (record.value === null) continue;
    const { origin, receivedAtMs } = kafkaSource(context, 'orders', partition, record);
    for (const [serial, input] of orderInputs(textOf(record.value)).entries()) {
      const value =
        orderMapping && !(input instanceof Unreadable)
          ? applyMapping(orderMapping, input, record.key)
          : input;
      try {
        if (isAnswer(value)) {
          const answer = commandRecord({ type: 'answer', answer: readAnswer(value), origin });
          outputs.push(...orderRecords(orders.splice(0)), answer);
        } else orders.push(readOrder(value, receivedAtMs, timeZone));
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        outputs.push(
          rejectionRecord(context, {
            reason: error.message,
            origin,
            input: inputText(input),
            receivedAtMs,
            serial,
          }),
        );
      }
    }
  }
  return [...outputs, ...orderRecords(orders)];
}

/** The orders and answers in one record. */
export function orderInputs(text: string | Unreadable): unknown[] {
  if (text instanceof Unreadable) return [text];
  const parsed = parseJson(text.trim());
  if (!Array.isArray(parsed)) return [parsed];
  if (parsed.length <= LIMITS.itemsPerRequest) return parsed;
  return [new Unreadable(text, `a record may hold ${LIMITS.itemsPerRequest} orders: send them in parts`)];
}
