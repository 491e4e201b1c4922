import { type CatalogueEntry, readEntry } from '../pipeline/fences/catalogue-records.ts';
import type { LogRecord } from '../pipeline/ports/log.ts';
import { type Decoded, decodePacked } from '../pipeline/stream/messages.ts';
import type { Stage } from '../pipeline/stream/stages.ts';
import type { StatefulWork, StatelessWork, Topology } from '../pipeline/stream/topology.ts';
import { fitsSchema } from '../pipeline/text/check-schema.ts';
import { parseJson } from '../pipeline/text/json-text.ts';
import { OrderChange, type OrderCommand } from '../schemas/order.ts';
import { Rejection } from '../schemas/rejection.ts';

const decoder = new TextDecoder();

/** How each topic's records become messages. */
const DECODERS = {
  // What users produce stays as bytes. Its reader must be able to say what is wrong with it.
  telemetry: asItIs,
  fences: asItIs,
  orders: asItIs,
  positions: decodePacked,
  tracks: decodePacked,
  events: decodePacked,
  nearby: decodePacked,
  catalogue: (record: LogRecord): Decoded<CatalogueEntry> => ({
    ...record,
    content: readEntry(record.key ?? '', record.value),
  }),
  commands: (record: LogRecord): Decoded<OrderCommand> => ({
    ...record,
    content: record.value ? JSON.parse(decoder.decode(record.value)) : { type: 'tick' },
  }),
  assignments: checkedJson<OrderChange>((value) => fitsSchema(OrderChange, value)),
  rejected: checkedJson<Rejection>(
    (value) => fitsSchema(Rejection, value) && Date.parse(value.receivedAt) >= 0,
  ),
};

type Source = keyof typeof DECODERS;
type MessageOf<Topic extends Source> = NonNullable<ReturnType<(typeof DECODERS)[Topic]>>;

/** Joins a stage to the work that it does. The stage's source decides the type of the messages that the work gets. */
export function worker<Topic extends Source>(
  stage: Stage<Topic>,
  work: StatefulWork<MessageOf<Topic>> | StatelessWork<MessageOf<Topic>>,
): Topology {
  return { ...stage, ...work, decode: DECODERS[stage.source] };
}

function asItIs(record: LogRecord): LogRecord {
  return record;
}

function checkedJson<Content>(
  fits: (value: Content) => boolean,
): (record: LogRecord) => Decoded<Content> | undefined {
  return (record) => {
    const content = record.value && (parseJson(decoder.decode(record.value)) as Content);
    return content && fits(content) ? { ...record, content } : undefined;
  };
}
