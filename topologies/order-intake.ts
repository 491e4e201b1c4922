import { commandRecord, orderRecords } from '../pipeline/dispatch/commands.ts';
import { isAnswer, readAnswer, readOrder } from '../pipeline/dispatch/read-order.ts';
import type { Batch, OutgoingRecord } from '../pipeline/ports/log.ts';
import { applyMapping } from '../pipeline/positions/mapping.ts';
import type { Context } from '../pipeline/stream/context.ts';
import { kafkaSource, rejectionRecord } from '../pipeline/stream/rejections.ts';
import { STAGES } from '../pipeline/stream/stages.ts';
import type { StatelessTopology } from '../pipeline/stream/topology.ts';
import { inputText, parseJson, Unreadable } from '../pipeline/text/json-text.ts';
import { LIMITS } from '../schemas/limits.ts';
import type { Order } from '../schemas/order.ts';
import { Refusal } from '../schemas/refusal.ts';

/** Checks the users' orders topic, and passes what is sound on to dispatch, in the same order. */
export const orderIntake: StatelessTopology = {
  ...STAGES.orderIntake,

  async handle({ partition, records }: Batch, context: Context): Promise<void> {
    const { orderMapping, timeZone } = context.settings;
    const outputs: OutgoingRecord[] = [];
    const orders: Order[] = [];
    for (const record of records) {
      if (record.value === null) continue;
      const { origin, receivedAtMs } = kafkaSource(context, 'orders', partition, record);
      for (const [serial, input] of inputsOf(record.value).entries()) {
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
    await context.runtime.log.append([...outputs, ...orderRecords(orders)]);
  },
};

function inputsOf(value: Uint8Array): unknown[] {
  const text = new TextDecoder().decode(value).trim();
  const parsed = parseJson(text);
  if (!Array.isArray(parsed)) return [parsed];
  if (parsed.length <= LIMITS.itemsPerRequest) return parsed;
  return [new Unreadable(text, `a record may hold ${LIMITS.itemsPerRequest} orders: send them in parts`)];
}
